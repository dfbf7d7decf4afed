package attachments

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// sideways is a JPEG of 4 by 2 pixels whose EXIF says to turn it.
func sideways(t testing.TB) []byte {
	const exif = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	var out bytes.Buffer
	require.NoError(t, jpeg.Encode(&out, image.NewGray(image.Rect(0, 0, 4, 2)), nil))
	return slices.Insert(out.Bytes(), 2, []byte(exif)...)
}

func newStore(t testing.TB) *store {
	s := &store{objects: t.TempDir()}
	s.config.Defaults()
	return s
}

func TestAPhotoIsStoredUprightAndWithoutItsMetadata(t *testing.T) {
	s := newStore(t)
	ref, err := s.SaveImage(t.Context(), Image{Data: sideways(t), MediaType: "image/jpeg"})
	require.NoError(t, err)
	assert.Equal(t, llm.Dimensions{Width: 2, Height: 4}, llm.Dimensions{Width: ref.Width, Height: ref.Height})
	stored, err := s.ReadImage(t.Context(), ref)
	require.NoError(t, err)
	assert.NotContains(t, string(stored.Data), "Exif")
}

func TestTooMuchIsRefusedBeforeAnyIsDecoded(t *testing.T) {
	s := newStore(t)
	s.config.MaxMessageImageBytes = 5
	_, err := s.SaveImages(t.Context(), []Image{{Data: []byte("abc")}, {Data: []byte("def")}})
	assert.Equal(t, "IMAGES_TOO_LARGE", cordis.Code(err))

	s.config.NormalizedImageMaxDimension = 0
	assert.Error(t, s.config.Validate())
}

// FuzzPrepare checks that whatever is taken in can be read back at its stated size.
func FuzzPrepare(f *testing.F) {
	var drawing bytes.Buffer
	require.NoError(f, png.Encode(&drawing, image.NewRGBA(image.Rect(0, 0, 3, 3))))
	f.Add(sideways(f), "image/jpeg")
	f.Add(drawing.Bytes(), "image/png")
	s := newStore(f)
	s.config.MaxImagePixels = 10_000
	f.Fuzz(func(t *testing.T, data []byte, mediaType string) {
		orientation(data)
		stored, err := s.prepare(Image{Data: data, MediaType: mediaType})
		if err != nil {
			require.NotEmpty(t, cordis.Code(err))
			return
		}
		again, err := decode(stored.Data, stored.Ref.MediaType, s.config.Limits)
		require.NoError(t, err)
		require.Equal(t, llm.Dimensions{Width: stored.Ref.Width, Height: stored.Ref.Height}, again.size())
	})
}
