package secret

import "strings"

// shortestToken is the length from which text may be a generated token.
const shortestToken = 24

// replaceInURL finds a password, a user who has none, a part of the path that
// looks like a token, and the parameters that are named like credentials. It does
// not use url.Parse, since an address that is refused has its secrets too.
func replaceInURL(address string, replace func(secret string) string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok || scheme == "file" || strings.ContainsAny(strings.TrimSpace(address), " \n") {
		return address
	}
	user := ""
	if at := strings.LastIndex(rest, "@"); at > 0 {
		name, password, _ := strings.Cut(rest[:at], ":")
		switch {
		case strings.ContainsAny(name, "/?"), strings.IndexAny(strings.TrimLeft(password, "0123456789"), "/?") == 0: // the @ follows the host
		case password != "":
			user, rest = name+":"+replace(password), rest[at:]
		default:
			user, rest = replace(name), rest[at:]
		}
	}
	path, query, asks := strings.Cut(rest, "?")
	parts := strings.Split(path, "/")
	for i, part := range parts {
		if i > 0 && len(part) >= shortestToken && strings.ContainsAny(part, "0123456789") && !strings.Contains(part, ".") {
			parts[i] = replace(part)
		}
	}
	address = scheme + "://" + user + strings.Join(parts, "/")
	if !asks {
		return address
	}
	parameters := strings.Split(query, "&")
	for i, parameter := range parameters {
		if name, value, _ := strings.Cut(parameter, "="); value != "" && (IsName(name) || name == "sig" || name == "code") {
			parameters[i] = name + "=" + replace(value)
		}
	}
	return address + "?" + strings.Join(parameters, "&")
}
