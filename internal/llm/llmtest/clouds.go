package llmtest

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// The clouds that change the Messages API's envelope, by the version that each wants.
const (
	bedrock = "bedrock-2023-05-31"
	vertex  = "vertex-2023-10-16"
)

// cloudModel reads the model out of a cloud's path, and says which cloud that is.
func cloudModel(path string) (model, host string) {
	if rest, ok := strings.CutSuffix(path, "/invoke-with-response-stream"); ok {
		_, model, _ = strings.Cut(rest, "/model/")
		return model, bedrock
	}
	if rest, ok := strings.CutSuffix(path, ":streamRawPredict"); ok {
		_, model, _ = strings.Cut(rest, "/publishers/anthropic/models/")
		return model, vertex
	}
	return "", ""
}

// unwrap checks a cloud's envelope, and restates the body as a plain Messages request.
func unwrap(body []byte, model, host string) ([]byte, error) {
	request := gjson.ParseBytes(body)
	switch {
	case request.Get("anthropic_version").Str != host:
		return nil, errors.New("anthropic_version: must be " + host)
	case request.Get("model").Exists(), host == bedrock && request.Get("[stream,cache_control].0").Exists():
		return nil, errors.New("model, stream or cache_control: Extra inputs are not permitted")
	}
	body, _ = sjson.DeleteBytes(body, "anthropic_version")
	body, _ = sjson.DeleteBytes(body, "anthropic_beta")
	return sjson.SetBytes(body, "model", model)
}

// frame puts an event in a frame of AWS's event stream. It is written from the format, not with AWS's library, which lathe reads it with.
func frame(kind string, event []byte) []byte {
	fields := []string{":message-type", "event", ":event-type", "chunk"}
	payload, _ := json.Marshal(object{"bytes": event})
	if kind == "error" {
		fields = []string{":message-type", "exception", ":exception-type", "serviceUnavailableException"}
		payload, _ = json.Marshal(object{"message": gjson.GetBytes(event, "error.message").Str})
	}
	const stringType, framing = 7, 16
	var headers []byte
	for i := 0; i < len(fields); i += 2 {
		headers = append(append(headers, byte(len(fields[i]))), fields[i]...)
		headers = binary.BigEndian.AppendUint16(append(headers, stringType), uint16(len(fields[i+1])))
		headers = append(headers, fields[i+1]...)
	}
	data := binary.BigEndian.AppendUint32(nil, uint32(framing+len(headers)+len(payload)))
	data = binary.BigEndian.AppendUint32(data, uint32(len(headers)))
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	data = append(append(data, headers...), payload...)
	return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}
