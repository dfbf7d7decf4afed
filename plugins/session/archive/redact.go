package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"dsh.local/plugins/credentials"
	"dsh.local/plugins/session"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/logs"
	"dsh.local/runtime/secret"
	"dsh.local/runtime/textfile"
)

// shape is a way that secrets look. Most text has none of its marks, and so is
// spared the pattern, which is a hundred times slower.
type shape struct {
	marks   []string
	pattern *regexp.Regexp // its first group is kept before the mask, and its second after
}

func secretShapes() []shape {
	tokens := strings.Fields("sk- xai- glpat- xoxa- xoxb- xoxp- xoxr- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ npm_ hf_ AIza sk_live_ rk_live_")
	const start = `(^|\W|\\[nt])`
	of := func(pattern string, marks ...string) shape { return shape{marks, regexp.MustCompile(pattern)} }
	return []shape{
		of(`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)`, "PRIVATE KEY"),
		of(start+`(?:`+strings.Join(tokens, "|")+`)[\w-]{16,}`, tokens...),
		of(start+`(?:A[KS]IA[0-9A-Z]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})`, "AKIA", "ASIA", "eyJ"),
		of(`(Bearer )[\w.~+/=-]{16,}`, "Bearer "),
		of(`(://[^\s:/@"\\]+:)[^\s/@"\\]+(@)`, "://"),
		of(`([?&](?:(?:api|access)[-_]?)?(?i:key|token)=)[\w.~%+/=-]{8,}`, "key=", "Key=", "token=", "Token="),
		of(`((?:API_?KEY|ACCESS_KEY|SECRET|SECRET_KEY|TOKEN|PASSWORD)=\\?["']?)[^\s"'\\$]{8,}`, "KEY=", "SECRET=", "TOKEN=", "PASSWORD="),
	}
}

// Redactor takes secrets out of text: those that the host holds, and those that
// look like one. It cannot know a password that is written in plain words.
type Redactor struct {
	known  secret.Set
	log    logs.Service // nil if the host has none
	shapes []shape
}

// NewRedactor takes the secrets that the log of c's host knows of, and those in its
// credential store, which may have failed to start. It also takes each variable
// whose name only hints at a secret.
func NewRedactor(c *cordis.Context) (*Redactor, error) {
	r := &Redactor{shapes: secretShapes()}
	r.log, _ = logs.Key.Lookup(c)
	launch, ok := home.Key.Lookup(c)
	if !ok {
		return r, nil
	}
	hints := regexp.MustCompile(`(?i)KEY|TOKEN|SECRET|PASSW`).MatchString
	for _, source := range append([]home.DotEnv{{Values: launch.Env}}, launch.DotEnv...) {
		for name, value := range source.Values {
			if r.known.Add(secret.In(name, value)...); hints(name) {
				r.known.Add(value)
			}
		}
	}
	stored, err := storedSecrets(storePath(c, launch))
	if err != nil {
		return nil, fmt.Errorf("cannot tell which secrets to leave out: %w", err)
	}
	r.known.Add(stored...)
	return r, nil
}

func storePath(c *cordis.Context, launch *home.Launch) string {
	service, _ := credentials.Key.Lookup(c)
	if store, ok := service.(interface{ Path() string }); ok {
		return store.Path()
	}
	return launch.Path(".credentials.yaml")
}

// storedSecrets returns every value in the credential store. The service gives
// out a secret only by name, and on purpose has no list of them.
func storedSecrets(path string) (secrets []string, err error) {
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var document yaml.Node
	if yaml.Unmarshal(data, &document) != nil {
		return nil, fmt.Errorf("%s is not valid YAML", path) // the parser's message may quote it
	}
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		secrets = append(secrets, node.Value)
		for i, child := range node.Content {
			if node.Kind != yaml.MappingNode || i%2 == 1 {
				walk(child)
			}
		}
	}
	walk(&document)
	return secrets, nil
}

// Text returns text with each secret masked.
func (r *Redactor) Text(text string) string {
	if len(text) < secret.Shortest {
		return text
	}
	if text = r.known.Hide(text); r.log != nil {
		text = r.log.Redact(text)
	}
	for _, s := range r.shapes {
		if slices.ContainsFunc(s.marks, func(mark string) bool { return strings.Contains(text, mark) }) {
			text = s.pattern.ReplaceAllString(text, "${1}"+secret.Mask+"${2}")
		}
	}
	return text
}

// WriteEvent writes e on one line, with the secrets in its strings masked.
func (r *Redactor) WriteEvent(w io.Writer, e *session.Event) error {
	value, err := json.Marshal(e)
	if err != nil {
		return err
	}
	lenient := []jsontext.Options{jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)}
	in, out := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...), jsontext.NewEncoder(w, lenient...)
	for {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if token.Kind() == '"' {
			token = jsontext.String(r.Text(token.String()))
		}
		if err := out.WriteToken(token); err != nil {
			return err
		}
	}
}
