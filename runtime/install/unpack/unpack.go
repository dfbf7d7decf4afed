// Package unpack writes the files of a package into a new folder, from an
// archive or from another folder. It writes only plain files, and only there.
package unpack

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// The limits on one package.
const (
	MaxBytes = 1 << 30
	MaxFiles = 100_000
	maxPath  = 1024
)

// ErrTooLarge is the cause of refusing a package that is past a limit.
var ErrTooLarge = errors.New("the package is too large")

// Report names the files of a package that its user should hear of.
type Report struct {
	Skipped []string // links and special files, which were left out
	Addons  []string // native code for Node, or the recipe for it
}

// Tar unpacks an archive, gzipped or not, without the first element of each path.
func Tar(ctx context.Context, archive io.Reader, dir string) (_ *Report, err error) {
	buffered := bufio.NewReaderSize(archive, 64<<10)
	archive = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if archive, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	w, err := newWriter(dir)
	if err != nil {
		return nil, err
	}
	defer w.close()

	for entries := tar.NewReader(io.LimitReader(archive, 2*MaxBytes)); ; { // headers take room too
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return &w.Report, nil
		} else if err != nil {
			return nil, fmt.Errorf("not a whole tar archive: %w", err)
		}
		if err := w.admit(ctx, header.Size); err != nil {
			return nil, err
		}
		_, name, _ := strings.Cut(header.Name, "/")
		switch name = path.Clean("./" + name); {
		case len(header.Name) > maxPath:
			return nil, fmt.Errorf("%w: the limit on a path in it is %d bytes", ErrTooLarge, maxPath)
		case !filepath.IsLocal(header.Name) || !filepath.IsLocal(name):
			return nil, fmt.Errorf("the archive's entry %q leads out of its folder", header.Name)
		case name == "." || header.Typeflag == tar.TypeDir:
		case header.Typeflag != tar.TypeReg:
			w.Skipped = append(w.Skipped, name)
		default:
			if err := w.write(name, header.FileInfo().Mode(), entries); err != nil {
				return nil, fmt.Errorf("unpack %s: %w", name, err)
			}
		}
	}
}

// Folder copies a package's folder, without what is only its author's (.git,
// node_modules, .npmrc, .env) and without the folders in except. A link to a
// file in the folder becomes a copy; other links are left out.
func Folder(ctx context.Context, from, dir string, except ...string) (*Report, error) {
	return copyFolder(ctx, from, dir, except, nil)
}

// Package is [Folder] that also leaves out what npm would not publish.
func Package(ctx context.Context, from, dir string, except ...string) (*Report, error) {
	return copyFolder(ctx, from, dir, except, readPacklist(from))
}

func copyFolder(ctx context.Context, from, dir string, except []string, list *packlist) (*Report, error) {
	source, err := os.OpenRoot(from)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	w, err := newWriter(dir)
	if err != nil {
		return nil, err
	}
	defer w.close()

	var excepted []fs.FileInfo
	for _, path := range append(slices.Clip(except), dir) {
		if info, err := os.Stat(path); err == nil {
			excepted = append(excepted, info)
		}
	}
	err = fs.WalkDir(source.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := source.Stat(name)
		private := slices.Contains([]string{".git", "node_modules", ".npmrc", ".env"}, entry.Name()) ||
			list != nil && !list.has(name, entry.IsDir())
		switch {
		case entry.IsDir() && (private || slices.ContainsFunc(excepted, func(e fs.FileInfo) bool { return os.SameFile(e, info) })):
			return fs.SkipDir
		case entry.IsDir() || private:
			return nil
		case err != nil || !info.Mode().IsRegular():
			w.Skipped = append(w.Skipped, name)
			return nil
		}
		if err := w.admit(ctx, info.Size()); err != nil {
			return err
		}
		file, err := source.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return w.write(name, info.Mode(), file)
	})
	return &w.Report, err
}

// writer fills one folder and keeps count against the limits.
type writer struct {
	Report
	root         *os.Root
	folder       *os.Root // the last one written to, since files come folder by folder
	folderName   string
	buffer       []byte
	files, bytes int64
}

func newWriter(dir string) (*writer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &writer{root: root, buffer: make([]byte, 64<<10)}, err
}

func (w *writer) admit(ctx context.Context, size int64) error {
	if w.files >= MaxFiles || size > MaxBytes-w.bytes {
		return fmt.Errorf("%w: the limits are %d files and %d MiB", ErrTooLarge, MaxFiles, MaxBytes>>20)
	}
	w.files++
	w.bytes += size
	return ctx.Err()
}

func (w *writer) write(name string, mode fs.FileMode, content io.Reader) (err error) {
	if IsAddon(name) {
		w.Addons = append(w.Addons, name)
	}
	if parent := path.Dir(name); parent != w.folderName {
		w.leaveFolder()
		if err := w.root.MkdirAll(parent, 0o755); err != nil {
			return err
		}
		if w.folder, err = w.root.OpenRoot(parent); err != nil {
			return err
		}
		w.folderName = parent
	}
	file, err := w.folder.OpenFile(path.Base(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, content, w.buffer) // the file's ReadFrom would make a buffer of its own
	return errors.Join(err, file.Close())
}

func (w *writer) leaveFolder() {
	if w.folder != nil {
		w.folder.Close()
	}
}

func (w *writer) close() {
	w.leaveFolder()
	w.root.Close()
}

// IsAddon reports whether a file of a package is native code for Node, or the recipe for it.
func IsAddon(name string) bool { return path.Ext(name) == ".node" || name == "binding.gyp" }
