package llm

import "strings"

// EffortOff is the reasoning effort that asks for no reasoning.
const EffortOff = "off"

// AllEfforts returns the ids of the efforts that any protocol has, the least first.
func AllEfforts() []string {
	return []string{EffortOff, "minimal", "low", "medium", "high", "xhigh", "max"}
}

// Efforts names the efforts with these ids.
func Efforts(ids ...string) []Effort {
	efforts := make([]Effort, len(ids))
	for i, id := range ids {
		efforts[i] = Effort{ID: id, Name: strings.ToUpper(id[:1]) + id[1:]}
	}
	return efforts
}

// SplitModel reads "[provider/]model". What precedes the first slash is always a
// provider, so that a misspelt or broken one never sends a conversation to another.
func SplitModel(name string) (provider, model string) {
	if provider, model, _ := strings.Cut(name, "/"); provider != "" && model != "" {
		return provider, model
	}
	return "", name
}
