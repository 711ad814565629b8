// Package llm is lathe's one view of a language model: a message type, a
// request, a streamed reply and a retry policy. Each API has a thin adapter in
// a package below.
package llm

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Role says who wrote a message.
type Role string

// The two roles. Tool results travel in user messages.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Kind is the type of a Block.
type Kind string

// The kinds of block, each with the fields that it uses.
const (
	KindText      Kind = "text"      // Text
	KindReasoning Kind = "reasoning" // Text, Signature
	KindImage     Kind = "image"     // MediaType, Data
	KindDocument  Kind = "document"  // MediaType, Data; Text is what stands in for it where it cannot be sent
	KindCall      Kind = "call"      // ID, Name, Input; Text holds arguments that were not a JSON object
	KindResult    Kind = "result"    // ID, Content, IsError
	KindOpaque    Kind = "opaque"    // Raw
)

// Block is one part of a message. Its JSON form is part of the log's format.
type Block struct {
	Kind      Kind            `json:"kind"`
	Text      string          `json:"text,omitempty"`
	Signature string          `json:"signature,omitempty"`
	MediaType string          `json:"media_type,omitempty"`
	Data      []byte          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitzero"`
	Content   []Block         `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitzero"`
	// NativeID is the id that the server gave a call, if ID had to replace it. Only that server gets it back.
	NativeID string `json:"native_id,omitempty"`
	// FreeForm marks a call whose one argument, "input", was written as plain text.
	FreeForm bool `json:"free_form,omitzero"`
	// Raw is what an API wants back untouched. Only the adapter named by the
	// message's Origin reads it.
	Raw json.RawMessage `json:"raw,omitzero"`
}

// OwnWords is the Name of a text block that holds a message of the user's.
const OwnWords = "user"

// Message is one side's turn. It never changes once it is in a request, so
// adapters encode it once and remember the bytes by its address.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"blocks"`
	// Origin names the endpoint that wrote an assistant message. Reasoning and
	// opaque blocks go back to that endpoint and to no other.
	Origin string `json:"origin,omitempty"`
}

// Text makes a text block.
func Text(text string) Block { return Block{Kind: KindText, Text: text} }

// TextOf joins the text blocks among blocks.
func TextOf(blocks []Block) string {
	var texts []string
	for _, b := range blocks {
		if b.Kind == KindText {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// MediaOf gives the images and documents among blocks.
func MediaOf(blocks []Block) (media []Block) {
	for _, b := range blocks {
		if b.Kind == KindImage || b.Kind == KindDocument {
			media = append(media, b)
		}
	}
	return media
}

// ResultText is a result for an API that has no flag for failure.
func ResultText(result Block) string {
	if result.IsError {
		return "Error: " + TextOf(result.Content)
	}
	return cmp.Or(TextOf(result.Content), "(see the attachment)")
}

// ToolSpec describes a tool to the model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Eager asks for the arguments as they are written, so that a long one can be watched.
	Eager bool `json:"eager,omitzero"`
	// Grammar, in Lark's notation, lets an API that can do so take the one argument, "input", as plain text.
	Grammar string `json:"grammar,omitempty"`
}
