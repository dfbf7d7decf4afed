// Package files reads and changes text files inside the sandbox's fence, and
// gives the model the tools read, write, edit and str_replace_editor.
package files

import (
	"context"
	"iter"

	"dsh.local/plugins/sandbox"
	"dsh.local/plugins/tools"
	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("fs")

// Service is a file system. A text file is UTF-8, or UTF-16 with a byte order
// mark; its text comes as UTF-8 without the mark. No read reaches the host's
// secrets. A write is atomic, keeps the file's encoding, and keeps to its policy,
// or to the default one if that is nil.
//
// A [cordis.Signal] parameter only holds the place where JS passes its signal.
type Service interface {
	// SandboxMode is the mode of a write that names no policy.
	SandboxMode() sandbox.Mode

	// Resolve identifies a path, which need not exist.
	Resolve(ctx context.Context, path string, options PathOptions) (Target, error)

	// ProcessPath returns the path by which a program can open t.
	ProcessPath(t Target) string

	// FileURL returns the file: URL of t.
	FileURL(t Target) string

	// Contains reports whether child is parent or lies under it.
	Contains(parent, child Target) bool

	// Stat describes t, or returns nil if there is nothing there.
	Stat(ctx context.Context, t Target) (*Info, error)

	// Lstat is Stat of a path whose last element is not followed.
	Lstat(ctx context.Context, path string, options PathOptions) (*Info, error)

	// ListDir returns the entries of a folder, sorted by name.
	ListDir(ctx context.Context, t Target) ([]Entry, error)

	// ReadText returns a whole text file of up to [MaxFileBytes].
	ReadText(ctx context.Context, t Target) (string, error)

	// StreamText returns a text file of any size, in pieces.
	StreamText(ctx context.Context, t Target) iter.Seq2[string, error]

	// ReadBytes returns any file of up to maxBytes.
	ReadBytes(ctx context.Context, t Target, _ cordis.Signal, maxBytes int64) ([]byte, error)

	// WriteText creates or replaces a file. A nil intent does either.
	WriteText(ctx context.Context, t Target, content string, intent *Intent, _ cordis.Signal, policy *sandbox.Policy) (Change, error)

	// EditText replaces literal text, in the version expected if there is one.
	EditText(ctx context.Context, t Target, edit Edit, expected *Intent, _ cordis.Signal, policy *sandbox.Policy) (Change, error)
}

// MaxFileBytes is the size of the largest file that is read whole or written.
const MaxFileBytes = 64 << 20

// Codes of the service's errors.
const (
	CodeNotFound         = "FS_NOT_FOUND"
	CodeNotDirectory     = "FS_NOT_DIRECTORY"
	CodeNotText          = "FS_NOT_TEXT"
	CodeNotRegularFile   = "FS_NOT_REGULAR_FILE"
	CodeTooLarge         = "FS_TOO_LARGE"
	CodePermissionDenied = "FS_PERMISSION_DENIED"
	CodeSandboxDenied    = "FS_SANDBOX_DENIED"
	CodeIO               = "FS_IO_ERROR"
	CodeStale            = "FS_STALE_VERSION"
	CodeNotObserved      = "FS_NOT_OBSERVED"
	CodeAmbiguousEdit    = "FS_AMBIGUOUS_EDIT"
	CodeEditNotFound     = "FS_EDIT_NOT_FOUND"
	CodeAborted          = "FS_ABORTED"
)

// PathOptions say where a relative path starts.
type PathOptions struct {
	Cwd string `json:"cwd,omitempty"`
}

// Target is a resolved path.
type Target struct {
	TargetKey   string `json:"targetKey"` // the same by whichever link it was reached
	DisplayPath string `json:"displayPath"`
}

// Types of an [Info].
const (
	TypeFile      = "file"
	TypeDirectory = "directory"
	TypeSymlink   = "symlink"
	TypeOther     = "other"
)

// Info describes what is at a path.
type Info struct {
	Version string `json:"version"` // changes when the content does
	Type    string `json:"type"`
	Size    int64  `json:"size"`
}

// Entry is one entry of a folder.
type Entry struct {
	Name   string `json:"name"`
	Target Target `json:"target"`
	Info
}

// Kinds of an [Intent].
const (
	CreateIfAbsent   = "createIfAbsent"
	ReplaceIfVersion = "replaceIfVersion"
)

// Intent is the condition under which a change is made.
type Intent struct {
	Kind    string `json:"kind,omitempty"`
	Version string `json:"version,omitempty"`
}

// Edit replaces OldString, which must occur once unless ReplaceAll is set. CRLF
// and LF match each other.
type Edit struct {
	OldString  string `json:"oldString"`
	NewString  string `json:"newString"`
	ReplaceAll bool   `json:"replaceAll"`
}

// Change is what a write or an edit did. Its texts have LF line ends.
type Change struct {
	Operation string  `json:"operation"` // "create" or "update"
	Version   string  `json:"version"`
	Before    *string `json:"before"` // nil if there was no text
	After     string  `json:"after"`
}

// The tools dispatch these, so that a policy such as [ReadFirst] can tie a change
// to what its author has seen.
var (
	// WriteIntent decides the condition of a write.
	WriteIntent = cordis.NewWaterfall[Access, *Intent]("fs/write-intent", cordis.Broadcast)

	// EditIntent decides the condition of an edit.
	EditIntent = cordis.NewWaterfall[Access, *Intent]("fs/edit-intent", cordis.Broadcast)

	// Observed announces that a call has seen a file, or seen that it is missing.
	Observed = cordis.NewEmit[Sighting]("fs/observed", cordis.Broadcast)
)

// Access is the payload of [WriteIntent] and [EditIntent].
type Access struct {
	cordis.Spread
	Target Target
	Actor  *tools.Call
}

// Sighting is the payload of [Observed].
type Sighting struct {
	cordis.Spread
	Target      Target
	Observation Observation
	Actor       *tools.Call
}

// Observation is what was seen.
type Observation struct {
	Kind    string `json:"kind"` // "present" or "absent"
	Version string `json:"version,omitempty"`
}
