package wire

import (
	"bytes"
	"encoding/json"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"trestle/providers/internal/model"
)

// unpack decodes a Terraform value without its type, so that nothing is reordered or converted.
func unpack(data []byte) any {
	return decode(msgpack.NewDecoder(bytes.NewReader(data)))
}

func decode(decoder *msgpack.Decoder) any {
	code := model.Must(decoder.PeekCode())
	switch {
	case msgpcode.IsExt(code):
		model.Must(0, decoder.Skip())
		return model.Unknown
	case msgpcode.IsBin(code):
		return json.RawMessage(model.Must(decoder.DecodeBytes()))
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		items := make([]any, model.Must(decoder.DecodeArrayLen()))
		for index := range items {
			items[index] = decode(decoder)
		}
		return items
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		entries := model.Object{}
		for range model.Must(decoder.DecodeMapLen()) {
			key := model.Must(decoder.DecodeString())
			entries[key] = decode(decoder)
		}
		return entries
	}
	return model.Must(decoder.DecodeInterfaceLoose())
}

// pack is the inverse of unpack.
func pack(value any) []byte {
	return model.Must(msgpack.Marshal(packable(value)))
}

func packable(value any) any {
	switch value := value.(type) {
	case []any:
		for index, item := range value {
			value[index] = packable(item)
		}
	case model.Object:
		for key, entry := range value {
			value[key] = packable(entry)
		}
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return integer
		}
		return value.String()
	case string:
		if value == model.Unknown {
			return msgpack.RawMessage{msgpcode.FixExt1, 0, 0}
		}
	}
	return value
}
