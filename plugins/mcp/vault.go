package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/zalando/go-keyring"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"dsh.local/plugins/credentials"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

const (
	keychainService = "dsh"
	loginVersion    = 1

	// refreshLimit is below the time that other writers wait for the store's lock.
	refreshLimit = 20 * time.Second
)

// grant is what a login gave, with all that renewing it takes.
type grant struct {
	ClientID     string           `json:"clientId"`
	ClientSecret string           `json:"clientSecret,omitempty"`
	TokenURL     string           `json:"tokenUrl"`
	Resource     string           `json:"resource"` // the server, as the login named it
	AuthStyle    oauth2.AuthStyle `json:"authStyle"`
	Token        *oauth2.Token    `json:"token"`
}

// login is a record in the credentials store. There is one even when the keychain
// has the grant, so that only a server with a login ever opens the keychain, and so
// that the store's lock and its watcher serve both.
type login struct {
	Version int    `json:"version"`
	SavedAt string `json:"savedAt"`
	Grant   *grant `json:"grant,omitempty"` // nil if the keychain has it
}

// vault keeps the grant for one URL, which no other URL is ever given.
type vault struct {
	c        *cordis.Context
	key      string
	keychain bool
	current  atomic.Pointer[oauth2.Token]
}

func (s *server) vault() *vault {
	launch := home.Key.Get(s.c)
	hash := sha256.Sum256([]byte(s.config.URL))
	// Without a session bus, looking for the Secret Service would start one.
	desktop := runtime.GOOS == "darwin" || runtime.GOOS == "windows" || launch.Env["DBUS_SESSION_BUS_ADDRESS"] != ""
	return &vault{c: s.c, key: fmt.Sprintf("mcp/url-%x", hash[:16]), keychain: desktop && launch.UserHome != "" && !s.config.OAuth.NoKeychain}
}

// account keeps the logins of two homes apart in the one keychain.
func (v *vault) account() string { return v.key + " " + home.Key.Get(v.c).Home }

// token returns an access token other than rejected, or "" if there is no login.
func (v *vault) token(ctx context.Context, rejected string) (string, error) {
	usable := func(t *oauth2.Token) bool { return t.Valid() && t.AccessToken != rejected }
	store := credentials.Key.Get(v.c)
	if record, err := store.ReadRecord(ctx, v.key); record == nil || err != nil {
		return "", err
	}
	if token := v.current.Load(); usable(token) {
		return token.AccessToken, nil
	}

	// A refresh token may be good for one use, so what it gives is saved come what may.
	ctx = context.WithoutCancel(ctx)
	var token *oauth2.Token
	_, err := store.ModifyRecord(ctx, v.key, func(ctx context.Context, record *credentials.Record) (*credentials.Record, error) {
		g, err := v.open(record)
		if err != nil {
			return nil, err
		}
		if token = g.Token; usable(token) {
			return nil, nil
		}
		if token, err = g.renew(ctx); err != nil {
			return nil, err
		}
		g.Token = token
		return v.seal(g), nil
	})
	if err != nil {
		return "", err
	}
	v.current.Store(token)
	return token.AccessToken, nil
}

func (g *grant) renew(ctx context.Context) (*oauth2.Token, error) {
	if g.Token == nil || g.Token.RefreshToken == "" {
		return nil, errNeedsLogin
	}
	ctx, cancel := context.WithTimeout(ctx, refreshLimit)
	defer cancel()
	// The protocol wants the resource in each request for a token, which oauth2's
	// own renewal has no place for.
	config := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL, AuthStyle: g.AuthStyle,
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.Token.RefreshToken}, "resource": {g.Resource}},
	}
	token, err := config.Token(ctx)
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode <= http.StatusForbidden {
		return nil, errNeedsLogin
	}
	return token, err
}

func (v *vault) open(record *credentials.Record) (*grant, error) {
	var saved login
	if record == nil || json.Unmarshal(record.Payload, &saved) != nil || saved.Version != loginVersion {
		return nil, errNeedsLogin
	}
	if saved.Grant != nil {
		return saved.Grant, nil
	}
	if !v.keychain {
		return nil, errNeedsLogin
	}
	secret, err := keyring.Get(keychainService, v.account())
	if errors.Is(err, keyring.ErrNotFound) {
		return nil, errNeedsLogin
	} else if err != nil {
		return nil, fmt.Errorf("read its login from the keychain: %w", err)
	}
	g := new(grant)
	return g, json.Unmarshal([]byte(secret), g)
}

// seal puts g in the keychain if that takes it, and otherwise in the record.
func (v *vault) seal(g *grant) *credentials.Record {
	saved := login{Version: loginVersion, SavedAt: time.Now().Format(time.RFC3339Nano), Grant: g}
	if v.keychain {
		if err := keyring.Set(keychainService, v.account(), encode(g)); err == nil {
			saved.Grant = nil
		} else {
			v.c.Logger().Info("the keychain did not take the login, so the credentials store has it", "error", err)
		}
	}
	return &credentials.Record{Kind: credentials.KindGrant, Payload: json.RawMessage(encode(saved))}
}

func (v *vault) forget(ctx context.Context) error {
	store := credentials.Key.Get(v.c)
	record, err := store.ReadRecord(ctx, v.key)
	if record == nil || err != nil {
		return err
	}
	var saved login
	if json.Unmarshal(record.Payload, &saved) == nil && saved.Grant == nil && v.keychain {
		if err := keyring.Delete(keychainService, v.account()); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return fmt.Errorf("remove the login from the keychain: %w", err)
		}
	}
	return store.DeleteRecord(ctx, v.key)
}
