package importer

import (
	"io"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"strings"
)

// field is a pair of a form or a query.
type field struct {
	name, value string
	// fileName and fileType are those of an upload.
	fileName, fileType string
}

// parseQuery keeps the order, and what is badly escaped.
func parseQuery(query string) (fields []field) {
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(pair, "=")
		fields = append(fields, field{name: unescaped(name, url.QueryUnescape), value: unescaped(value, url.QueryUnescape)})
	}
	return fields
}

func unescaped(text string, unescape func(string) (string, error)) string {
	if plain, err := unescape(text); err == nil {
		return plain
	}
	return text
}

// parseMultipart returns the fields up to the first that cannot be read.
func parseMultipart(body, boundary string) (fields []field) {
	reader := multipart.NewReader(strings.NewReader(body), boundary)
	for {
		part, err := reader.NextPart()
		if err != nil {
			return fields
		}
		value, err := io.ReadAll(part)
		if err != nil {
			return fields
		}
		fields = append(fields, field{part.FormName(), string(value), part.FileName(), part.Header.Get("Content-Type")})
	}
}

// setForm takes fields whose values are a scenario's texts.
func (e *entry) setForm(mediaType string, fields []field, headers map[string]string) {
	if mediaType == formType {
		e.Form = map[string]formField{}
		for _, f := range fields {
			e.Form[f.name] = append(e.Form[f.name], f.value)
		}
		return
	}
	// Writing to a builder cannot fail, nor can this boundary.
	var body strings.Builder
	writer := multipart.NewWriter(&body)
	_ = writer.SetBoundary("chaos-form-boundary")
	for _, f := range fields {
		var part io.Writer
		if f.fileName == "" {
			part, _ = writer.CreateFormField(Literal(f.name))
		} else {
			part, _ = writer.CreatePart(textproto.MIMEHeader{
				"Content-Disposition": {Literal(multipart.FileContentDisposition(f.name, f.fileName))},
				"Content-Type":        {Literal(f.fileType)},
			})
		}
		_, _ = io.WriteString(part, f.value)
	}
	_ = writer.Close()
	e.Body, headers["Content-Type"] = body.String(), writer.FormDataContentType()
}
