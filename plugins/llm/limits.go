package llm

// Limits on one answer.
const (
	maxAnswerBytes = 64 << 20
	maxBlocks      = 4096
	maxChunks      = 2_000_000
)

// CheckSize refuses an answer that has grown past the limits. The service does so
// for what an adapter yields; an adapter does for what it holds back.
func CheckSize(blocks, bytes int) error {
	switch {
	case blocks > maxBlocks:
		return Failf(CodeMalformedResponse, "the answer has more than %d parts", maxBlocks)
	case bytes > maxAnswerBytes:
		return Failf(CodeMalformedResponse, "the answer is longer than %d MiB", maxAnswerBytes>>20)
	}
	return nil
}

// tally stops a stream that would never end.
type tally struct{ chunks, blocks, bytes int }

func (t *tally) add(chunk *Chunk) error {
	if t.chunks++; t.chunks > maxChunks {
		return Failf(CodeMalformedResponse, "the answer came in more than %d chunks", maxChunks)
	}
	if t.bytes += len(chunk.Text) + len(chunk.ArgumentsDelta); chunk.Type == ChunkBlockEnd {
		t.blocks++
	}
	return CheckSize(t.blocks, t.bytes)
}
