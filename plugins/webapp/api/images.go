package api

import (
	"encoding/json"
	"net/http"

	"dsh.local/plugins/attachments"
	"dsh.local/plugins/llm"
	"dsh.local/runtime/cordis"
)

// image sends the bytes that a block of a message refers to.
func (s *server) image(w http.ResponseWriter, r *http.Request) {
	var ref llm.Attachment
	if err := json.Unmarshal([]byte(r.FormValue("attachment")), &ref); err != nil {
		fail(w, cordis.Errorf(codeBadRequest, "attachment must be the JSON of one: %w", err))
		return
	}
	var stored attachments.Stored
	store, err := need(s, attachments.Key)
	if err == nil {
		stored, err = store.ReadImage(r.Context(), ref)
	}
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream") // which no browser takes for a document
	_, _ = w.Write(stored.Data)                                // the client has left
}
