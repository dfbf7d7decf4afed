package subprocess

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReaderThatKeepsUpLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := strings.Repeat("aé世🙂\n", 500)
	out := &output{limit: 32}
	var got strings.Builder
	for rest, offset := text, 0; rest != ""; {
		n := min(1+random.IntN(20), len(rest))
		_, _ = out.Write([]byte(rest[:n]))
		read := out.ReadFrom(offset)
		require.False(t, read.Lossy)
		got.WriteString(read.Text)
		rest, offset = rest[n:], read.NextOffset
	}
	assert.Equal(t, text, got.String())
	assert.Less(t, len(out.head)+len(out.tail), 4*out.limit)
}

func TestTheMiddleIsDroppedBetweenCharacters(t *testing.T) {
	out := &output{limit: 8}
	_, _ = out.Write([]byte("一二三四五六"))
	out.close()
	assert.Equal(t, Read{Text: "一\n[... 12 bytes omitted ...]\n六", NextOffset: 18, Lossy: true}, out.ReadFrom(0))
}

// Whatever a program prints, what is read is valid text within the limit, and all of it if it fits.
func FuzzOutput(f *testing.F) {
	f.Add("aé世🙂\xff", uint8(4), uint8(3), 1)
	f.Fuzz(func(t *testing.T, text string, limit, size uint8, offset int) {
		out := &output{limit: int(limit) + 1}
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = out.Write(piece)
			require.True(t, utf8.ValidString(out.ReadFrom(offset).Text))
		}
		out.close()
		read := out.ReadFrom(0)
		require.Equal(t, len(text), read.NextOffset)
		require.Equal(t, len(text) > out.limit, read.Lossy)
		require.LessOrEqual(t, utf8.RuneCountInString(read.Text), out.limit+50)
		if !read.Lossy {
			require.Equal(t, strings.ToValidUTF8(text, "\uFFFD"), read.Text)
		}
	})
}
