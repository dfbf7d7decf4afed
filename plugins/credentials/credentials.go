// Package credentials finds secrets by their environment-style names. It looks
// in the inherited environment, then in .credentials.yaml in the dsh home, then
// in the user's .env and, last, the project's.
package credentials

import (
	"context"
	"encoding/json"

	"dsh.local/runtime/cordis"
)

// Key names the service.
var Key = cordis.NewKey[Service]("credentials")

// Service reads and stores secrets.
type Service interface {
	// Resolve returns the secret named ref, or nil if there is none.
	Resolve(ctx context.Context, ref string) (*Secret, error)

	// Describe says whether there is a secret, without giving it.
	Describe(ctx context.Context, ref string) (Info, error)

	// Set stores a secret, unless the environment supplies that name.
	Set(ctx context.Context, ref, value string) error

	// Unset removes a stored secret.
	Unset(ctx context.Context, ref string) error

	// ReadRecord returns the record under key, which is "<scope>/<id>", or nil.
	ReadRecord(ctx context.Context, key string) (*Record, error)
	DescribeRecord(ctx context.Context, key string) (Info, error)
	ListRecords(ctx context.Context) ([]RecordEntry, error)

	// ModifyRecord stores what change makes of a record, and returns the record in
	// force; nil leaves it as it is. Other writers wait meanwhile, also in other
	// processes, so that a token is refreshed once. change must not write.
	ModifyRecord(ctx context.Context, key string, change func(ctx context.Context, current *Record) (*Record, error)) (*Record, error)
	DeleteRecord(ctx context.Context, key string) error
}

// Secret is a credential and where it was found.
type Secret struct {
	Value  string `json:"value"`
	Source string `json:"source"` // "env", "file", "project-env" or "user-env"
}

// Info describes a secret or a record.
type Info struct {
	Configured bool   `json:"configured"`
	Source     string `json:"source,omitempty"` // of a secret
	Kind       string `json:"kind,omitempty"`   // of a record
	Writable   bool   `json:"writable"`
}

// Kinds of a [Record].
const (
	KindAPIKey = "api-key"
	KindGrant  = "grant"
)

// Record is a credential that is more than one string.
type Record struct {
	Kind    string            `json:"kind"`
	Key     string            `json:"key,omitempty"`     // of an API key
	Env     map[string]string `json:"env,omitempty"`     // of an API key
	Payload json.RawMessage   `json:"payload,omitempty"` // of a grant
}

// RecordEntry names a record.
type RecordEntry struct {
	Key  string `json:"key"`
	Kind string `json:"kind"`
}

// Each of these carries the name of what changed in the store.
var (
	// ReferenceUpdated follows a change to a secret.
	ReferenceUpdated = cordis.NewEmit[string]("credentials/reference-updated", cordis.Broadcast)

	// Updated is [ReferenceUpdated] under the name that it had in upstream 0.1.0.
	Updated = cordis.NewEmit[string]("credentials/updated", cordis.Broadcast)

	// RecordUpdated follows a change to a record.
	RecordUpdated = cordis.NewEmit[string]("credentials/record-updated", cordis.Broadcast)
)
