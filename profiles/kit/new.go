package kit

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"dsh.local/profiles"
	"dsh.local/runtime/home"
	"dsh.local/runtime/loader/profile"
	"dsh.local/runtime/remote/gobuild"
)

//go:embed templates
var templates embed.FS

// Language is what a plugin is written in. It is also its files' extension.
type Language string

// The languages.
const (
	Go Language = "go"
	JS Language = "js"
	TS Language = "ts"
)

// New writes a working plugin and its test into dir, which names it. The folder
// must be empty or absent.
func New(dir string, language Language) error {
	name := filepath.Base(dir)
	if !regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`).MatchString(name) || len(name) > 50 {
		return fmt.Errorf("%q cannot name a plugin; use up to 50 lower-case letters, digits and hyphens, as in my-plugin", name)
	}
	shipped, err := profile.Stack{Shipped: profiles.Bundle, Bundles: []string{profile.BaseBundle, profile.HeadlessBundle, profile.WebBundle}}.Compose()
	if err != nil {
		return err
	}
	for _, row := range shipped.Rows {
		if row.ID == name {
			return fmt.Errorf("dsh has a built-in row called %s; choose another name, such as my-%[1]s", name)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; choose another name", dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}

	folder := "templates/js"
	if language == Go {
		folder = "templates/go"
	}
	set, err := template.ParseFS(templates, folder+"/*.tmpl", "templates/*.tmpl")
	if err != nil {
		return err
	}
	fields := map[string]any{
		"Name": name, "Tool": strings.ReplaceAll(name, "-", "_") + "_greet",
		"Ext": language, "TS": language == TS, "Go": language == Go, "SDK": sdkName, "GoVersion": gobuild.GoVersion,
	}
	// A template is named for its file, but for what embedding or the go command would misread.
	rename := strings.NewReplacer(".tmpl", "", "EXT", string(language), "gitignore", ".gitignore")
	for _, t := range set.Templates() {
		var text bytes.Buffer
		if err := t.Execute(&text, fields); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, rename.Replace(t.Name())), text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// sdkName is the entry in a plugin's folder through which editors see this
// binary's API. It is ignored by git, so committed files can name it anywhere.
const sdkName = ".dsh-sdk"

// LinkSDK brings that entry up to date, if the plugin in dir names it.
func LinkSDK(ctx context.Context, launch *home.Launch, dir string) error {
	names := func(file string) bool {
		text, _ := os.ReadFile(filepath.Join(dir, file)) // most have only one of them
		return bytes.Contains(text, []byte(sdkName))
	}
	var err error
	if names("go.mod") {
		err = linkGo(ctx, launch, dir)
	} else if names("tsconfig.json") || names("jsconfig.json") {
		err = writeTypes(dir)
	}
	if err != nil {
		return fmt.Errorf("editors will not find the SDK: %w", err)
	}
	return nil
}
