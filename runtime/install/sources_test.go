package install_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/runtime/install"
	"dsh.local/runtime/loader/profile"
)

func TestFoldersAreCopiedOrLinked(t *testing.T) {
	r := newRig(t)
	r.registry.publish(library("dep", "1.0.0", nil), library("own", "1.0.0", nil))
	empty := snapshot(t, r.Profile.Dir)
	r.folder("sibling", library("sibling", "3.0.0", nil))
	r.folder("a", bundle("@me/copied", "1.0.0", needs("dep", "^1", "sibling", "file:../sibling")))
	r.folder("a", files{".env": "KEY=1", "node_modules/junk/x": ""})
	linked := r.folder("b", bundle("linked", "1.0.0", needs("dep", "^1", "own", "^1")))
	r.folder("b/node_modules/own", library("own", "1.5.0", nil))
	authors := snapshot(t, linked)

	assert.Contains(t, r.refuse("b"), "add ./b or b@latest")
	r.add("file:a", "./b")
	assert.Equal(t, []string{"copied", "linked"}, r.mounted())
	assert.Equal(t, "1.0.0", r.version("@me/copied>dep"))
	assert.Equal(t, "3.0.0", r.version("@me/copied>sibling"))
	assert.NoFileExists(t, r.Profile.PackageDir("@me/copied/.env"))
	assert.NoDirExists(t, r.Profile.PackageDir("@me/copied/node_modules/junk"))
	assert.DirExists(t, filepath.Join(r.Profile.Dir, ".dsh-plugins/linked/node_modules/dep"))
	assert.NoDirExists(t, filepath.Join(r.Profile.Dir, ".dsh-plugins/linked/node_modules/own"))
	assert.Contains(t, r.manifest().Dependencies(), profile.Dependency{Name: "linked", Spec: "link:" + linked})

	require.NoError(t, r.Remove(t.Context(), "linked", "@me/copied"))
	assert.Equal(t, empty, snapshot(t, r.Profile.Dir), "removal leaves nothing behind")
	assert.Equal(t, authors, snapshot(t, linked))
}

func TestRegistrySpecs(t *testing.T) {
	r := newRig(t)
	r.registry.publish(bundle("p", "1.0.0", nil), bundle("p", "1.2.0", nil), bundle("p", "1.3.0", object{"deprecated": "no"}),
		bundle("p", "3.0.0", nil), bundle("p", "2.0.0", nil), bundle("p", "4.0.0-rc.1", nil))
	for _, c := range []struct{ spec, name, version, saved string }{
		{"p", "p", "2.0.0", "^2.0.0"},
		{"p@^1", "p", "1.2.0", "^1"},
		{"p@>=1", "p", "2.0.0", ">=1"},
		{"p@1.3.0", "p", "1.3.0", "1.3.0"},
		{"p@next", "p", "4.0.0-rc.1", "^4.0.0-rc.1"},
		{"q@npm:p@3", "q", "3.0.0", "npm:p@3"},
	} {
		r.add(c.spec)
		assert.Equal(t, c.version, r.version(c.name), c.spec)
		assert.Contains(t, r.manifest().Dependencies(), profile.Dependency{Name: c.name, Spec: c.saved})
	}
	assert.Equal(t, []string{"p 1.3.0 is deprecated: no"}, r.add("p@1.3.0")[0].Warnings)
	r.registry.publish(bundle("alien", "1.0.0", object{"os": "sunos"}))
	assert.Contains(t, r.add("alien")[0].Warnings[0], "only for sunos")
	assert.Contains(t, r.refuse("p@9"), "the latest is 2.0.0")
	assert.Contains(t, r.refuse("absent"), "404")
	assert.Contains(t, r.refuse("cordis"), "dsh supplies")
	assert.Contains(t, r.refuse("p@1", "p@2"), "twice")
}

func TestDependenciesNestOnConflict(t *testing.T) {
	r := newRig(t)
	fields := needs("a", "^1", "b", "^1", "shared", "^2", "cordis", "*", "@deepseek-ai/dsh-anything", "*", "local", "file:../x")
	fields["optionalDependencies"] = object{"elsewhere": "*", "unpublished": "*", "here": "*"}
	r.registry.publish(bundle("p", "1.0.0", fields),
		library("a", "1.0.0", needs("shared", "^1", "b", "*", "leaf", "1", "addon", "1")), library("b", "1.0.0", needs("a", "*", "shared", "2.x")),
		library("shared", "1.0.0", nil), library("shared", "2.0.0", nil), library("leaf", "1.0.0", nil),
		library("addon", "1.0.0", object{"peerDependencies": object{"shared": "^1"}}),
		library("elsewhere", "1.0.0", object{"os": []string{"sunos"}}), library("here", "1.0.0", object{"os": []string{"!sunos"}}))
	var last install.Event
	r.Progress = func(e install.Event) {
		if e.Step == install.Fetched {
			last = e
		}
	}

	warnings := strings.Join(r.add("p")[0].Warnings, "\n")
	for path, version := range map[string]string{
		"p>a": "1.0.0", "p>shared": "2.0.0", "p>a>shared": "1.0.0", "p>a>addon": "1.0.0", "p>leaf": "1.0.0", "p>here": "1.0.0",
		"p>b>shared": "", "p>a>b": "", "p>elsewhere": "", "p>cordis": "", "a": "",
	} {
		assert.Equal(t, version, r.version(path), path)
	}
	assert.Contains(t, warnings, "unpublished")
	assert.Contains(t, warnings, "only a folder on this machine may depend on a path")
	assert.Equal(t, []int{7, 7}, []int{last.Done, last.Total})

	r.registry.publish(bundle("q", "1.0.0", needs("a", "1", "gone", "1")))
	assert.Contains(t, r.refuse("q"), "gone, which q depends on")
}

func TestPeersThatNothingSuppliesAreInstalled(t *testing.T) {
	r := newRig(t)
	const upstreams = "@deepseek-ai/dsh-library"
	r.Host.Libraries = map[string]string{upstreams: "^1"}
	peers := object{"needed": "^1", "spare": "*", "present": "*", "react": "*", "@deepseek-ai/dsh-tools": "*", upstreams: "2", "unpublished": "*"}
	for name := range peers {
		if name != "unpublished" {
			r.registry.publish(library(name, "1.0.0", nil), library(name, "2.0.0", nil))
		}
	}
	r.registry.publish(library("p", "1.0.0", object{
		"peerDependencies": peers, "peerDependenciesMeta": object{"spare": object{"optional": true}}, "dsh": object{"client": object{}},
	}))
	r.add("present")

	assert.Contains(t, strings.Join(r.add("p")[0].Warnings, "\n"), "unpublished")
	for name := range peers {
		assert.Equal(t, map[string]string{"needed": "1.0.0", upstreams: "1.0.0"}[name], r.version("p>"+name), name)
	}
}

func TestScriptsNeverRun(t *testing.T) {
	r := newRig(t)
	ran := filepath.Join(r.Launch.Cwd, "ran")
	native := library("native", "1.0.0", object{"scripts": object{"postinstall": "touch " + ran}})
	native["build/x.node"] = ""
	fields := needs("native", "1")
	fields["dsh"] = object{"client": object{}}
	r.registry.publish(native, library("p", "1.0.0", fields))

	warnings := strings.Join(r.add("p")[0].Warnings, "\n")
	for _, text := range []string{"skipped the postinstall script of native", "build/x.node", "browser half", "no bundle"} {
		assert.Contains(t, warnings, text)
	}
	assert.NoFileExists(t, ran)
}

func TestTarballs(t *testing.T) {
	r := newRig(t)
	packed := bundle("packed", "1.0.0", object{"dependencies": object{"inside": "1"}, "bundledDependencies": true})
	packed["node_modules/inside/package.json"] = `{"version":"1.0.1"}`
	r.folder(".", files{"p.tgz": string(packed.tarball()), "bad.tgz": "<html>", "bare.tgz": string(files{"x": ""}.tarball())})
	r.registry.publish(bundle("served", "1.0.0", nil))

	r.add("p.tgz", r.registry.URL+"/served/-/served-1.0.0.tgz")
	assert.Equal(t, []string{"packed", "served"}, r.mounted())
	assert.Equal(t, "1.0.1", r.version("packed>inside"))
	assert.Contains(t, r.refuse("./bad.tgz"), "not a whole tar archive")
	assert.Contains(t, r.refuse("./bare.tgz"), "no package.json")
}

func TestATamperedTarballIsRefused(t *testing.T) {
	r := newRig(t)
	r.registry.publish(bundle("p", "1.0.0", needs("dep", "1")), library("dep", "1.0.0", nil))
	r.registry.tarballs["/dep/-/dep-1.0.0.tgz"] = files{"index.js": "other"}.tarball()
	assert.Contains(t, r.refuse("p"), "integrity")
}

func TestGit(t *testing.T) {
	r := newRig(t)
	sub := files{".gitattributes": "* export-ignore"}
	for name, text := range bundle("inner", "1.0.0", object{"scripts": object{"prepare": "tsc"}}) {
		sub["packages/inner/"+name] = text
	}
	r.folder("site/me/repo.git", sub)
	first := r.commit("site/me/repo.git", "v1.0.0", bundle("outer", "1.0.0", nil))
	r.commit("site/me/repo.git", "v2.0.0", bundle("outer", "2.0.0", nil))
	site := "file://" + filepath.ToSlash(r.Launch.Cwd) + "/site/"
	r.folder(".", files{".gitconfig": "[url \"" + site + "\"]\ninsteadOf = https://github.com/\n"})

	for ref, version := range map[string]string{"": "2.0.0", "#v1.0.0": "1.0.0", "#" + first: "1.0.0", "#" + first[:8]: "1.0.0", "#semver:^1": "1.0.0"} {
		r.add("git+" + site + "me/repo.git" + ref)
		assert.Equal(t, version, r.version("outer"), ref)
	}
	assert.Contains(t, r.add("github:me/repo#v1.0.0&path:/packages/inner")[0].Warnings[0], "skipped the prepare script")
	assert.Contains(t, r.refuse("github:me/repo#nope"), "nope")
	assert.Contains(t, r.refuse("github:me/repo#path:/nope"), "no folder nope")

	// The lock file holds the commit, and the cache its files.
	r.add("github:me/repo")
	r.commit("site/me/repo.git", "v3.0.0", bundle("outer", "3.0.0", nil))
	for _, lost := range []string{filepath.Join(profile.NativeDir(r.Launch.Home), "cache"), filepath.Join(r.Launch.Cwd, "site")} {
		require.NoError(t, os.RemoveAll(lost))
		require.NoError(t, os.RemoveAll(r.Profile.PackageDir("")))
		_, err := r.Install(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "2.0.0", r.version("outer"))
	}
}

func TestTokensGoOnlyToTheirRegistry(t *testing.T) {
	r := newRig(t)
	private, storage := newRegistry(t), newRegistry(t)
	private.publish(bundle("@corp/p", "1.0.0", needs("public", "1")))
	storage.tarballs = private.tarballs
	private.before(func(w http.ResponseWriter, request *http.Request) bool {
		moved := strings.HasSuffix(request.URL.Path, ".tgz")
		if moved {
			http.Redirect(w, request, storage.URL+request.URL.Path, http.StatusFound)
		}
		return moved
	})
	r.registry.publish(library("public", "1.0.0", nil))
	r.folder(".", files{".npmrc": "\ufeff@corp:registry = " + private.URL + "\r\n" + strings.TrimPrefix(private.URL, "http:") + "/:_authToken=${TOKEN}\r\n"})

	assert.Contains(t, r.refuse("@corp/p"), "TOKEN is not set")
	r.Launch.Env["TOKEN"] = "s3cret"
	r.add("@corp/p")
	assert.Equal(t, "Bearer s3cret", private.tokens["/@corp/p"])
	assert.Equal(t, map[string]string{"/@corp/p/-/p-1.0.0.tgz": ""}, storage.tokens)
	assert.Empty(t, r.registry.tokens["/public"])
	assert.NotContains(t, snapshot(t, r.Profile.Dir)["dsh-lock.json"], "s3cret")
	assert.NotContains(t, r.refuse(strings.Replace(r.registry.URL, "//", "//me:s3cret@", 1)+"/x.tgz"), "s3cret")
}

func TestABusyRegistryIsAskedAgain(t *testing.T) {
	r := newRig(t)
	r.registry.publish(bundle("p", "1.0.0", nil))
	r.registry.before(func(w http.ResponseWriter, _ *http.Request) bool {
		r.registry.before(nil)
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	assert.Equal(t, "1.0.0", r.add("p")[0].Version)
}

// recipe is a kind of plugin that is a folder with a recipe in it.
type recipe struct{}

func (recipe) Name(source string) string {
	name, _ := os.ReadFile(filepath.Join(source, "recipe"))
	return string(name)
}

func (recipe) Build(_ context.Context, b install.Build) (string, error) {
	return b.Dir + "/built", os.WriteFile(filepath.Join(b.Out, "built"), nil, 0o644)
}

func TestWhatIsNoPackageStaysOutOfTheManifest(t *testing.T) {
	r := newRig(t)
	r.Host.Kinds = []install.Kind{recipe{}}
	empty := snapshot(t, r.Profile.Dir)
	r.folder(".", files{"linked.js": "", "copied.ts": "// text", "shipped.js": "", "dish/recipe": "soup"})

	r.add("linked.js", "file:copied.ts", "builtin:memory", "./dish")
	assert.Equal(t, []string{"linked", "copied", "memory", "soup"}, r.mounted())
	assert.Empty(t, r.manifest().Dependencies())
	assert.Equal(t, "// text", snapshot(t, r.Profile.Dir)[".dsh-plugins/copied/copied.ts"])
	assert.FileExists(t, filepath.Join(r.Profile.Dir, ".dsh-plugins/soup/built"))
	assert.Contains(t, r.refuse("builtin:memry"), `did you mean "memory"`)
	assert.Contains(t, r.refuse("./shipped.js"), "has a row shipped already")

	require.NoError(t, os.Remove(r.Profile.NativeLayer()))
	_, err := r.Install(t.Context())
	require.NoError(t, err)
	require.NoError(t, r.Disable(t.Context(), "memory"))
	assert.ElementsMatch(t, []string{"linked", "copied", "soup"}, r.mounted())

	require.NoError(t, r.Remove(t.Context(), "linked", "copied", "memory", "soup"))
	assert.Empty(t, r.mounted())
	assert.Equal(t, empty, snapshot(t, r.Profile.Dir))
}
