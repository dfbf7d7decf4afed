package fs

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"dsh.local/runtime/js/node/internal/op"
)

func (w workdir) access(path string, mode uint32) error {
	return op.File(access(w.abs(path), mode), "access", path)
}

func (w workdir) exists(path string) bool { return access(w.abs(path), 0) == nil }

func (w workdir) stat(path string, optional bool) (any, error) {
	return w.describe(os.Stat, "stat", path, optional)
}

func (w workdir) lstat(path string, optional bool) (any, error) {
	return w.describe(os.Lstat, "lstat", path, optional)
}

func (w workdir) describe(stat func(string) (os.FileInfo, error), call, path string, optional bool) (any, error) {
	info, err := stat(w.abs(path))
	switch {
	case err == nil:
		return rawStats(w.abs(path), info), nil
	case optional && isAbsent(err):
		return nil, nil
	default:
		return nil, op.File(err, call, path)
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// rawStats lays out what stats.js reads: dev, mode, nlink, uid, gid, rdev, blksize,
// ino, size and blocks, then atime, mtime, ctime and birthtime.
func rawStats(path string, info os.FileInfo) []int64 {
	raw := counts(info)
	accessed, changed, born := times(path, info)
	for _, t := range []time.Time{accessed, info.ModTime(), changed, born} {
		raw = append(raw, t.Unix(), int64(t.Nanosecond()))
	}
	return raw
}

func (w workdir) chmod(path string, mode uint32) error {
	return op.File(os.Chmod(w.abs(path), fileMode(mode)), "chmod", path)
}

func (w workdir) chown(path string, uid, gid int) error {
	return op.File(os.Chown(w.abs(path), uid, gid), "chown", path)
}

func (w workdir) lchown(path string, uid, gid int) error {
	return op.File(os.Lchown(w.abs(path), uid, gid), "lchown", path)
}

func (w workdir) utimes(path string, accessed, modified float64) error {
	return op.File(os.Chtimes(w.abs(path), fromSeconds(accessed), fromSeconds(modified)), "utime", path)
}

func fromSeconds(seconds float64) time.Time { return time.UnixMicro(int64(math.Round(seconds * 1e6))) }

func (w workdir) truncate(path string, size int64) error {
	return op.File(os.Truncate(w.abs(path), size), "open", path)
}

func (w workdir) link(from, to string) error {
	return op.File(os.Link(w.abs(from), w.abs(to)), "link", from, to)
}

func (w workdir) symlink(target, path string) error {
	return op.File(os.Symlink(target, w.abs(path)), "symlink", target, path)
}

func (w workdir) readlink(path string) (string, error) {
	target, err := os.Readlink(w.abs(path))
	return target, op.File(err, "readlink", path)
}

func (w workdir) realpath(path string) (string, error) {
	full := w.abs(cmp.Or(path, "."))
	if _, err := os.Stat(full); err != nil { // unlike EvalSymlinks, it has an errno for a loop
		return "", op.File(err, "realpath", path)
	}
	resolved, err := filepath.EvalSymlinks(full)
	return resolved, op.File(err, "realpath", path)
}

func (w workdir) rename(from, to string) error {
	return op.File(rename(w.abs(from), w.abs(to)), "rename", from, to)
}

func (w workdir) unlink(path string) error {
	return op.File(syscall.Unlink(w.abs(path)), "unlink", path)
}

func (w workdir) open(path string, flags int, mode uint32) (*os.File, error) {
	file, err := os.OpenFile(w.abs(path), flags, fileMode(mode))
	return file, op.File(err, "open", path)
}

func (w workdir) readFile(path string, flags int, asText bool) (any, error) {
	file, err := w.open(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readRest(file, asText)
}

// maxFile is the most that is read in one piece, as in Node.
const maxFile = 1<<31 - 1

func readRest(file *os.File, asText bool) (any, error) {
	tooLarge := func() error {
		return op.Errorf("ERR_FS_FILE_TOO_LARGE", "File size is greater than 2 GiB").OfClass("RangeError")
	}
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		if info.Size() > maxFile {
			return nil, tooLarge()
		}
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	switch n, err := data.ReadFrom(io.LimitReader(file, maxFile+1)); {
	case err != nil:
		return nil, op.File(err, "read")
	case n > maxFile:
		return nil, tooLarge()
	case asText:
		return op.Text(data.Bytes()), nil
	default:
		return data.Bytes(), nil
	}
}

func (w workdir) writeFile(path string, data []byte, flags int, mode uint32, flush bool) error {
	file, err := w.open(path, flags, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && flush {
		err = file.Sync()
	}
	return op.File(errors.Join(err, file.Close()), "write")
}

func (w workdir) copyFile(from, to string, exclusive bool) error {
	return op.File(copyFile(w.abs(from), w.abs(to), exclusive), "copyfile", from, to)
}

func copyFile(from, to string, exclusive bool) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return syscall.EISDIR
	}

	flags := os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	if exclusive {
		flags |= os.O_EXCL
	} else if existing, err := os.Stat(to); err == nil && os.SameFile(info, existing) {
		return nil // truncating the target would empty the source
	}
	target, err := os.OpenFile(to, flags, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close())
}
