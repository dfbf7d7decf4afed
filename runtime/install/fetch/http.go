package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"dsh.local/runtime/install/npmrc"
	"dsh.local/runtime/install/spec"
	"dsh.local/runtime/install/unpack"
)

const (
	attempts = 3
	backoff  = 200 * time.Millisecond
	maxPause = 30 * time.Second

	// stallTime is how long a server may send nothing, and transferTime how long it
	// may take in all.
	stallTime    = time.Minute
	transferTime = 15 * time.Minute
)

// refusal is a response that is not the file.
type refusal struct {
	status int
	pause  time.Duration // what Retry-After asked for
}

func (r refusal) Error() string {
	text := fmt.Sprint(r.status, " ", http.StatusText(r.status))
	switch r.status {
	case http.StatusUnauthorized, http.StatusForbidden:
		text += "; check the token for this registry in ~/.npmrc"
	case http.StatusNotFound:
		text += "; check the name, and for a private package the token in ~/.npmrc"
	}
	return text
}

func (f *Fetcher) download(ctx context.Context, address string, pin *Pin) (path string, err error) {
	err = f.get(npmrc.ForPackage(ctx, pin.Name), address, "*/*", func(body io.Reader) (err error) {
		path, err = f.store(body, pin)
		return err
	})
	return path, err
}

// get hands a response's body to read, and tries again after a failure that may pass.
func (f *Fetcher) get(ctx context.Context, address, accept string, read func(io.Reader) error) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		if err = exchange(ctx, client, address, accept, read); err == nil {
			return nil
		}
		if errors.As(err, new(*tls.CertificateVerificationError)) {
			err = fmt.Errorf("%w; to trust a private authority, set cafile in ~/.npmrc", err)
		}
		if attempt == attempts || isFinal(err) {
			return fmt.Errorf("%s: %w", spec.Redact(address), err)
		}
		refused, _ := errors.AsType[refusal](err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(backoff*time.Duration(attempt), refused.pause), maxPause)):
		}
	}
}

// isFinal reports whether asking again would give the same answer.
func isFinal(err error) bool {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status < 500 && refused.status != http.StatusTooManyRequests && refused.status != http.StatusRequestTimeout
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) ||
		slices.ContainsFunc([]error{ErrIntegrity, unpack.ErrTooLarge, npmrc.ErrConfig, errNoRegistry}, func(final error) bool { return errors.Is(err, final) })
}

func limitTransfer(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, transferTime, fmt.Errorf("it took longer than the limit of %s", transferTime))
}

func exchange(ctx context.Context, client *http.Client, address, accept string, read func(io.Reader) error) error {
	ctx, cancel := limitTransfer(ctx)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	stall := time.AfterFunc(stallTime, func() { giveUp(fmt.Errorf("the server sent nothing for %s", stallTime)) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a secret
	}
	request.Header.Set("Accept", accept)
	if accept == "*/*" {
		request.Header.Set("Accept-Encoding", "identity") // the hash is of the bytes as they are stored
	}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return refusal{response.StatusCode, time.Duration(seconds) * time.Second}
	}
	return read(io.TeeReader(response.Body, progress{stall}))
}

// progress puts off a timer whenever bytes arrive.
type progress struct{ stall *time.Timer }

func (p progress) Write(data []byte) (int, error) {
	p.stall.Reset(stallTime)
	return len(data), nil
}
