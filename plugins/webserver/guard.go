package webserver

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"dsh.local/runtime/cordis"
)

// tokenParameter carries the token in the address that is printed.
const tokenParameter = "token"

// ServeHTTP guards every route. Whoever gets past it can run commands as the user.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Referrer-Policy", "same-origin")
	switch {
	case !s.trusts(r.Host): // a page whose own name was made to resolve to loopback
		http.Error(w, "dsh does not answer to this host name; to allow it, start dsh web with --trusted-host", http.StatusForbidden)
	case !sameOrigin(r):
		http.Error(w, "dsh takes no requests from other sites", http.StatusForbidden)
	case s.exchange(w, r):
	default:
		s.admit(w, r)
	}
}

// hasToken is the key of a value in the context of a request that came with the token.
type hasToken struct{}

func (s *server) admit(w http.ResponseWriter, r *http.Request) {
	switch token, cookie := s.takeToken(r), s.takeCookie(r); {
	case token:
		s.route(w, r.WithContext(context.WithValue(r.Context(), hasToken{}, true)))
	case cookie:
		s.route(w, r)
	default:
		turnAway(w)
	}
}

// RequireToken keeps from next a request that has only the cookie. A browser sends
// that to every port of the host, so also to a server that the model has started.
func RequireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Context().Value(hasToken{}) == nil {
			turnAway(w)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func turnAway(w http.ResponseWriter) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	http.Error(w, "Open the address that dsh web printed when it started; its token is new each time.", http.StatusUnauthorized)
}

func (s *server) Trust(c *cordis.Context, authority string) (*cordis.Effect, error) {
	if err := checkAuthority(authority); err != nil {
		return nil, err
	}
	return s.trusted.Add(c, strconv.FormatInt(s.serial.Add(1), 10), authority)
}

func checkAuthority(authority string) error {
	if u, err := url.Parse("http://" + authority); err != nil || u.Host != authority || u.Hostname() == "" {
		return fmt.Errorf("a trusted host is written as host or host:port, not as %q", authority)
	}
	return nil
}

// trusts takes loopback on any port, since a tunnel may have another than ours.
func (s *server) trusts(authority string) bool {
	host := (&url.URL{Host: authority}).Hostname()
	for _, trusted := range s.trusted.All(nil) {
		if strings.EqualFold(trusted.Value, authority) || strings.EqualFold(strings.Trim(trusted.Value, "[]"), host) {
			return true
		}
	}
	return isLoopback(host)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// Local reports whether r was addressed to loopback, and not to a trusted host.
func Local(r *http.Request) bool { return isLoopback((&url.URL{Host: r.Host}).Hostname()) }

// sameOrigin refuses what another site has a browser send, except a link to the
// front page. The cookie's SameSite is not enough: all ports of a host are one site.
func sameOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if u, err := url.Parse(origin); err != nil || !strings.EqualFold(u.Host, r.Host) {
			return false
		}
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return true
	}
	return r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

func equal(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// cookieName has the port in it, so that two servers do not sign each other out.
func (s *server) cookieName() string { return "dsh-" + strconv.Itoa(s.Port()) }

// exchange answers an address that has the token with a cookie, and with the same
// address without it. The front page is handed the token in its fragment, which a
// browser sends nowhere. It reports whether it has answered.
func (s *server) exchange(w http.ResponseWriter, r *http.Request) bool {
	query := r.URL.Query()
	given := query.Get(tokenParameter)
	if r.Method != http.MethodGet || !equal(given, s.startup.token) && !s.startup.redeem(given) {
		return false
	}
	query.Del(tokenParameter)
	next := url.URL{Path: "/" + strings.TrimLeft(r.URL.Path, "/"), RawQuery: query.Encode()} // "//" would name a host
	if next.Path == "/" {
		next.Fragment = tokenParameter + "=" + s.startup.token
	}
	//nolint:gosec // it cannot be Secure, as loopback is served without TLS
	http.SetCookie(w, &http.Cookie{Name: s.cookieName(), Value: s.startup.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Location", next.String())
	w.WriteHeader(http.StatusSeeOther)
	return true
}

// takeToken reports whether r has the token, and removes it, so that no route can
// log it or pass it on.
func (s *server) takeToken(r *http.Request) (found bool) {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if found = strings.EqualFold(scheme, "Bearer") && equal(given, s.startup.token); found {
		r.Header.Del("Authorization")
	}
	return found
}

// takeCookie does the same for the cookie.
func (s *server) takeCookie(r *http.Request) (found bool) {
	var others []string
	for pair := range strings.SplitSeq(strings.Join(r.Header.Values("Cookie"), ";"), ";") {
		pair = strings.TrimSpace(pair)
		if given, ours := strings.CutPrefix(pair, s.cookieName()+"="); ours {
			found = found || equal(given, s.startup.cookie)
		} else if pair != "" {
			others = append(others, pair)
		}
	}
	if r.Header.Del("Cookie"); others != nil {
		r.Header.Set("Cookie", strings.Join(others, "; "))
	}
	return found
}

// address returns the front page's URL with a secret that signs a browser in.
func address(s Service, secret string) string {
	return fmt.Sprintf("http://%s/?%s=%s", net.JoinHostPort(s.Host(), strconv.Itoa(s.Port())), tokenParameter, secret)
}
