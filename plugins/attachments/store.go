package attachments

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
	"dsh.local/runtime/home"
	"dsh.local/runtime/textfile"
)

// Config is the config of [Plugin].
type Config struct {
	Limits
	DshHome                     string `json:"dshHome"`
	NormalizedImageMaxDimension int    `json:"normalizedImageMaxDimension"` // of what is stored
	NormalizedImageMaxBytes     int    `json:"normalizedImageMaxBytes"`
}

// Defaults sets upstream's limits.
func (c *Config) Defaults() {
	c.Limits = Limits{
		MaxImageBytes: 20 << 20, MaxImagesPerMessage: 20, MaxMessageImageBytes: 200 << 20,
		MaxImagePixels: 64_000_000, MaxImageDimension: 8192,
		MediaTypes: []string{"image/png", "image/jpeg", "image/webp", "image/gif"},
	}
	c.NormalizedImageMaxDimension, c.NormalizedImageMaxBytes = 2048, 4<<20
}

// Validate refuses a limit that would refuse, or shrink to nothing, every image.
func (c *Config) Validate() error {
	if min(c.MaxImageBytes, c.MaxImagesPerMessage, c.MaxMessageImageBytes, c.MaxImagePixels, c.MaxImageDimension,
		c.NormalizedImageMaxDimension, c.NormalizedImageMaxBytes) < 1 {
		return errors.New("each limit on images must be at least 1")
	}
	return nil
}

// Plugin provides [Key], in a host that has a home.
var Plugin = cordis.Define("attachments", func(c *cordis.Context, config Config) error {
	launch := home.Key.Get(c)
	dir := cmp.Or(config.DshHome, launch.Home)
	if dir == "" {
		return nil
	}
	return Key.Provide(c, &store{config: config, objects: launch.Abs(dir, "attachments", "v1", "objects")})
}, cordis.Inject(home.Key))

const idPrefix = "sha256:"

type store struct {
	cordis.Identity
	config  Config
	objects string
}

func (s *store) ImageLimits() Limits { return s.config.Limits }

func (s *store) ValidateImage(_ context.Context, image Image) error {
	_, err := s.prepare(image)
	return err
}

func (s *store) SaveImage(ctx context.Context, image Image) (llm.Attachment, error) {
	refs, err := s.SaveImages(ctx, []Image{image})
	if err != nil {
		return llm.Attachment{}, err
	}
	return refs[0], nil
}

func (s *store) SaveImages(ctx context.Context, images []Image) ([]llm.Attachment, error) {
	if len(images) > s.config.MaxImagesPerMessage {
		return nil, cordis.Errorf("TOO_MANY_IMAGES", "a message takes at most %d images", s.config.MaxImagesPerMessage)
	}
	total := 0
	for _, image := range images {
		if total += len(image.Data); total > s.config.MaxMessageImageBytes {
			return nil, cordis.Errorf("IMAGES_TOO_LARGE", "a message takes at most %d bytes of images", s.config.MaxMessageImageBytes)
		}
	}
	prepared := make([]Stored, len(images))
	for i, image := range images {
		var err error
		if prepared[i], err = s.prepare(image); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		}
	}
	refs := make([]llm.Attachment, len(images))
	for i, image := range prepared {
		path, _ := s.path(image.Ref.AttachmentID)
		if err := textfile.Write(path, image.Data, 0o600); err != nil {
			return nil, cordis.Errorf("ATTACHMENT_WRITE_FAILED", "cannot store an image: %w", err)
		}
		refs[i] = image.Ref
	}
	return refs, nil
}

// prepare returns an image as it will be stored.
func (s *store) prepare(image Image) (Stored, error) {
	if !slices.Contains(s.config.MediaTypes, image.MediaType) {
		return Stored{}, cordis.Errorf("UNSUPPORTED_IMAGE_TYPE", "the type %q is none of %s", image.MediaType, strings.Join(s.config.MediaTypes, ", "))
	}
	if len(image.Data) > s.config.MaxImageBytes {
		return Stored{}, cordis.Errorf("IMAGE_TOO_LARGE", "the image has %d bytes, and the limit is %d", len(image.Data), s.config.MaxImageBytes)
	}
	given, err := decode(image.Data, image.MediaType, s.config.Limits)
	if err != nil {
		return Stored{}, err
	}
	before := given.size()
	kept, err := given.fit(float64(s.config.NormalizedImageMaxDimension)/float64(max(before.Width, before.Height)), s.config.NormalizedImageMaxBytes)
	if err != nil {
		return Stored{}, err
	}
	after := kept.size()
	ref := llm.Attachment{
		AttachmentID: idOf(kept.data), MediaType: kept.mediaType, Bytes: len(kept.data),
		Width: after.Width, Height: after.Height, Name: displayName(image.Name),
	}
	if after != before {
		ref.OriginalDimensions = &before
	}
	return Stored{ref, kept.data}, nil
}

// displayName leaves out the folders of a path, which are not for a model to see.
func displayName(name string) string {
	runes := slices.DeleteFunc([]rune(name[strings.LastIndexAny(name, `/\`)+1:]), unicode.IsControl)
	return strings.TrimSpace(string(runes[:min(len(runes), 255)]))
}

func idOf(data []byte) string { return fmt.Sprintf("%s%x", idPrefix, sha256.Sum256(data)) }

func (s *store) path(id string) (string, error) {
	digest, ok := strings.CutPrefix(id, idPrefix)
	if sum, err := hex.DecodeString(digest); !ok || err != nil || len(sum) != sha256.Size {
		return "", cordis.Errorf("INVALID_ATTACHMENT_REF", "%q is not the id of an attachment", id)
	}
	return filepath.Join(s.objects, digest[:2], digest), nil
}

func (s *store) ReadImage(_ context.Context, ref llm.Attachment) (Stored, error) {
	path, err := s.path(ref.AttachmentID)
	if err != nil {
		return Stored{}, err
	}
	switch data, err := os.ReadFile(path); {
	case errors.Is(err, fs.ErrNotExist):
		return Stored{}, cordis.Errorf("ATTACHMENT_NOT_FOUND", "the image %s is gone", path)
	case err != nil:
		return Stored{}, cordis.Errorf("ATTACHMENT_READ_FAILED", "cannot read an image: %w", err)
	case idOf(data) != ref.AttachmentID || len(data) != ref.Bytes:
		return Stored{}, cordis.Errorf("ATTACHMENT_CORRUPT", "the image %s is not the one that was stored", path)
	default:
		return Stored{ref, data}, nil
	}
}

func (s *store) ReadImageRequest(ctx context.Context, ref llm.Attachment, budget Budget) (Variant, error) {
	stored, err := s.ReadImage(ctx, ref)
	if err != nil {
		return Variant{}, err
	}
	p, err := decode(stored.Data, ref.MediaType, s.config.Limits)
	if err == nil {
		p, err = p.fit(p.scaleTo(budget.MaxPixels), budget.MaxBytes)
	}
	if err != nil {
		return Variant{}, err
	}
	return Variant{
		Dimensions: p.size(), VariantID: idOf(p.data), Attachment: ref,
		Data: p.data, MediaType: p.mediaType, Bytes: len(p.data), HasAlpha: !p.opaque(),
	}, nil
}
