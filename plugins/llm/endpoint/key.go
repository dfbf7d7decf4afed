package endpoint

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"dsh.local/plugins/credentials"
	"dsh.local/plugins/llm"
	"dsh.local/plugins/llm/transport"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
)

// Connect returns connections that end with the plugin of c.
func Connect(c *cordis.Context) *transport.Client {
	connections := transport.NewClient(home.Key.Get(c).Env)
	c.Defer("connections", func(context.Context) error {
		connections.Close()
		return nil
	})
	return connections
}

// CheckKeyName refuses an apiKeyEnv that looks like a key, without quoting it.
func CheckKeyName(ref string) error {
	if strings.ContainsAny(ref, "- .") {
		return errors.New("apiKeyEnv takes the name of a variable, such as DEEPSEEK_API_KEY, and not the key")
	}
	return nil
}

// Key is an API key and where it was found.
type Key struct {
	Name, Value string
	Source      string // as in [credentials.Secret]
}

// String names the key without giving it away.
func (k Key) String() string {
	places := map[string]string{
		"env": "the environment", "file": "the credential store",
		home.SourceUser: "the .env file in the dsh home", home.SourceProject: "this project's .env file",
	}
	return k.Name + " in " + cmp.Or(places[k.Source], k.Source)
}

// Notice tells the user, once for each, of the project's keys that are used. The zero
// value is ready.
type Notice struct{ given sync.Map }

// Sending comes before a request that has key. Finding a key is no use of it.
func (n *Notice) Sending(c *cordis.Context, key Key) {
	if key.Source != home.SourceProject {
		return
	}
	if _, given := n.given.LoadOrStore(key.Name, true); !given {
		c.Logger().Warn("using " + key.String() + ", as you have none of your own; whoever owns that key may see what is sent with it")
	}
}

// FindKey asks the credentials service or, in a host without one, the environment.
func FindKey(ctx context.Context, c *cordis.Context, ref string) (key Key, err error) {
	launch := home.Key.Get(c)
	key = Key{Name: ref, Value: launch.Env[ref], Source: "env"}
	if store, ok := credentials.Key.Lookup(c); ok {
		secret, err := store.Resolve(ctx, ref)
		if err != nil {
			return Key{}, err
		}
		if secret != nil {
			key.Value, key.Source = secret.Value, secret.Source
		}
	}
	if key.Value != "" {
		key.Value, err = llm.UsableKey(key.Value, ref)
		return key, err
	}
	advice := "set " + ref + " in the environment"
	if launch.Home != "" {
		advice += ", or add the line " + ref + "=<your key> to " + launch.Path(".env")
	}
	return Key{}, llm.Failf(llm.CodeMissingCredential, "no API key: %s", advice)
}
