package main

import (
	_ "embed"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"
)

//go:embed pages.html
var pagesText string

var pages = template.Must(template.New("").Funcs(template.FuncMap{
	"newID": newID,
	"price": func(cents int) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) },
}).Parse(pagesText))

func render[T any](w http.ResponseWriter, status int, page string, data T) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	if err := pages.ExecuteTemplate(w, page, data); err != nil {
		slog.Debug("page not delivered", "page", page, "error", err)
	}
}

// fail tells the visitor what went wrong and what to do. The naive shop shows them the raw error.
func (s *shop) fail(w http.ResponseWriter, err error, message string) {
	if s.naive {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Retry-After", "2")
	render(w, http.StatusServiceUnavailable, "error", message)
}
