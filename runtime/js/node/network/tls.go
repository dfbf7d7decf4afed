package network

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"net"
	"strings"
	"time"

	"dsh.local/runtime/js/node/internal/op"
)

// TLSOptions are what tls.js makes of Node's.
type TLSOptions struct {
	Server      bool
	Name        string // that the server's certificate must have, if any
	Servername  string
	CA          [][]byte
	Roots       *x509.CertPool // for when there is no CA; nil is the system's
	Cert, Key   []byte
	Protocols   []string
	Versions    []string // the least and the greatest, as in "TLSv1.3"
	RequestCert bool
	Lenient     bool // a peer that cannot be verified is accepted
}

// Config returns the configuration, which verifies the peer unless it is lenient.
func (o TLSOptions) Config() (*tls.Config, error) {
	versions := map[string]uint16{"TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}
	config := &tls.Config{
		ServerName: o.Servername, NextProtos: o.Protocols, MinVersion: versions[o.Versions[0]], MaxVersion: versions[o.Versions[1]],
		InsecureSkipVerify: true, // verify does it, since Node lets the name be checked apart from the chain
	}
	if o.RequestCert {
		config.ClientAuth = tls.RequestClientCert
	}
	if !o.Lenient && (!o.Server || o.RequestCert) {
		config.VerifyConnection = o.verify
	}
	if len(o.Cert) > 0 || len(o.Key) > 0 {
		pair, err := tls.X509KeyPair(o.Cert, o.Key)
		if err != nil {
			return nil, op.Errorf("ERR_OSSL_PEM_NO_START_LINE", "The cert and key cannot be used: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func checkTLS(o TLSOptions) error {
	_, err := o.Config()
	return err
}

func (o TLSOptions) verify(state tls.ConnectionState) error {
	chain := state.PeerCertificates
	if len(chain) == 0 {
		return op.Errorf("UNABLE_TO_GET_ISSUER_CERT", "the peer sent no certificate")
	}
	options := x509.VerifyOptions{DNSName: o.Name, Roots: o.Roots, Intermediates: x509.NewCertPool()}
	if o.Server {
		options.KeyUsages = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	}
	if len(o.CA) > 0 {
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM(bytes.Join(o.CA, []byte("\n")))
	}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return op.Network(&tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err})
	}
	return nil
}

// session is a finished handshake. The connection underneath stays the realm's.
type session struct {
	Conn        *tls.Conn
	Fault       any // the code of what is wrong with the peer's certificate
	Version     string
	Cipher      string
	Protocol    string
	Servername  string
	Certificate any
}

// handshakeTimeout is Node's for servers.
const handshakeTimeout = 2 * time.Minute

// rewound is a connection whose first bytes have been read already.
type rewound struct {
	net.Conn
	all io.Reader
}

func (c rewound) Read(p []byte) (int, error) { return c.all.Read(p) }

func secure(ctx context.Context, raw net.Conn, early []byte, o TLSOptions) (session, error) {
	config, err := o.Config()
	if err != nil {
		return session{}, err
	}
	_ = raw.SetReadDeadline(time.Time{}) // undoes interrupt
	raw = rewound{raw, io.MultiReader(bytes.NewReader(early), raw)}
	conn := tls.Client(raw, config)
	if o.Server {
		conn = tls.Server(raw, config)
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		return session{}, op.Network(err)
	}

	state := conn.ConnectionState()
	s := session{
		Conn: conn, Version: strings.Replace(tls.VersionName(state.Version), " ", "v", 1),
		Cipher: tls.CipherSuiteName(state.CipherSuite), Protocol: state.NegotiatedProtocol, Servername: state.ServerName,
	}
	if config.VerifyConnection == nil {
		if fault, ok := o.verify(state).(*op.Error); ok { //nolint:errorlint // verify does not wrap
			s.Fault = fault.Code
		}
	}
	if len(state.PeerCertificates) > 0 {
		s.Certificate = describe(state.PeerCertificates[0])
	}
	return s, nil
}

func describe(c *x509.Certificate) map[string]any {
	const layout = "Jan _2 15:04:05 2006 GMT"
	var names []string
	for _, name := range c.DNSNames {
		names = append(names, "DNS:"+name)
	}
	for _, ip := range c.IPAddresses {
		names = append(names, "IP Address:"+ip.String())
	}
	return map[string]any{
		"subject": nameOf(c.Subject), "issuer": nameOf(c.Issuer), "subjectaltname": strings.Join(names, ", "), "ca": c.IsCA,
		"valid_from": c.NotBefore.UTC().Format(layout), "valid_to": c.NotAfter.UTC().Format(layout),
		"serialNumber": strings.ToUpper(c.SerialNumber.Text(16)), "raw": bytes.Clone(c.Raw),
	}
}

func nameOf(name pkix.Name) map[string]string {
	parts := map[string]string{}
	for key, values := range map[string][]string{
		"C": name.Country, "ST": name.Province, "L": name.Locality, "O": name.Organization, "OU": name.OrganizationalUnit, "CN": {name.CommonName},
	} {
		if value := strings.Join(values, ", "); value != "" {
			parts[key] = value
		}
	}
	return parts
}
