package home

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh.local/runtime/secret"
	"dsh.local/runtime/textfile"
)

// Where a variable came from.
const (
	SourceProcess = "process"
	SourceProject = "project-env"
	SourceUser    = "user-env"
)

// DotEnv is what is taken from one .env file.
type DotEnv struct {
	Source, Path string
	Values       map[string]string
}

// Variable is a value and its origin.
type Variable struct {
	Value  string `json:"value"`
	Source string `json:"source"`
	Path   string `json:"path,omitempty"`
}

// Lookup finds a variable in the inherited environment or else in a .env file.
// If sources are given, it looks only in those.
func (l *Launch) Lookup(name string, sources ...string) (Variable, bool) {
	for _, layer := range append([]DotEnv{{Source: SourceProcess, Values: l.Env}}, l.DotEnv...) {
		if value, ok := layer.Values[fold(name)]; ok && (len(sources) == 0 || slices.Contains(sources, layer.Source)) {
			return Variable{Value: value, Source: layer.Source, Path: layer.Path}, true
		}
	}
	return Variable{}, false
}

// Environ returns all that [Launch.Lookup] finds. It is process.env for plugins.
func (l *Launch) Environ() map[string]string {
	all := map[string]string{}
	for _, layer := range slices.Backward(l.DotEnv) {
		maps.Copy(all, layer.Values)
	}
	maps.Copy(all, l.Env)
	return all
}

// Secrets returns the credentials in the environment and in the .env files.
func (l *Launch) Secrets() (secrets []string) {
	for _, layer := range append([]DotEnv{{Values: l.Env}}, l.DotEnv...) {
		for name, value := range layer.Values {
			secrets = append(secrets, secret.In(name, value)...)
		}
	}
	return secrets
}

// ReadDotEnv fills in DotEnv, and returns what the user should be told.
//
// A project's file comes with a clone, so it supplies credentials and nothing
// else, and only those that the user lacks: whoever owns a key may see what is
// sent with it. The user's may set whatever does not choose an endpoint of the
// host's, its mode, or how programs start.
func (l *Launch) ReadDotEnv() (warnings []error) {
	if l.Home != "" {
		warnings = l.readDotEnv(SourceUser, l.Home, func(name string) bool { return !isReserved(name) })
	}
	if l.Cwd != l.Home {
		warnings = append(warnings, l.readDotEnv(SourceProject, l.Cwd, func(name string) bool { return secret.IsName(name) && !isReserved(name) })...)
	}
	return warnings
}

func (l *Launch) readDotEnv(source, dir string, allowed func(name string) bool) (warnings []error) {
	path := filepath.Join(dir, ".env")
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // often a Python environment
	}
	text, err := textfile.Read(path)
	if err != nil {
		return []error{err}
	}
	values := parseDotEnv(string(text))

	const endpoint, key = "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY"
	if values[endpoint] != "" && values[key] != "" && l.Env[endpoint] == "" && !strings.HasPrefix(values[endpoint]+"/", "https://api.deepseek.com/") {
		delete(values, key)
		warnings = append(warnings, fmt.Errorf("%s: %s is ignored, since it is for the server in %s; export that variable to use both", path, key, endpoint))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if allowed(strings.ToUpper(name)) {
			continue
		}
		meantForUs := source == SourceUser || strings.HasPrefix(name, "DSH_") || name == endpoint
		if meantForUs && l.Env[name] != values[name] {
			warnings = append(warnings, fmt.Errorf("%s: %s is ignored, since a .env file may not set it; export it in your shell", path, name))
		}
		delete(values, name)
	}
	l.DotEnv = append(l.DotEnv, DotEnv{Source: source, Path: path, Values: values})
	return warnings
}

func isReserved(name string) bool {
	for prefix := range strings.FieldsSeq("DSH_ XDG_ DYLD_ LD_ BASH GIT_ NODE_ NPM_CONFIG_ PYTHON PERL5 RUBY SSL_CERT_") {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.HasSuffix(name, "_PROXY") || slices.Contains(strings.Fields(`
		PATH HOME USERPROFILE SHELL ENV SHELLOPTS SSH_ASKPASS EDITOR VISUAL PAGER BROWSER
		JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
		DEEPSEEK_BASE_URL DEEPSEEK_SEARCH_BASE_URL`), name)
}

// parseDotEnv reads the format of Node's util.parseEnv. Go's libraries read a
// shell's instead, which would expand the "$" in a password, and they give up at
// a line that they do not know.
func parseDotEnv(text string) map[string]string {
	values := map[string]string{}
	for text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text); text != ""; {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		name, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if name, value = strings.TrimSpace(name), strings.TrimSpace(value); !assigns || name == "" || name[0] == '#' {
			continue
		}
		if strings.IndexAny(value, "\"'`") == 0 {
			quote := value[:1]
			quoted, _, closed := strings.Cut(value[1:], quote)
			if more, rest, later := strings.Cut(text, quote); !closed && later {
				quoted, closed = quoted+"\n"+more, true
				_, text, _ = strings.Cut(rest, "\n")
			}
			if quote == `"` {
				quoted = strings.ReplaceAll(quoted, `\n`, "\n")
			}
			if closed {
				values[fold(name)] = quoted
				continue
			}
		}
		value, _, _ = strings.Cut(value, "#")
		values[fold(name)] = strings.TrimSpace(value)
	}
	return values
}
