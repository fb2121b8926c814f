package traffic

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/PuerkitoBio/goquery"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// Capture takes a value, which is never empty, from an answer.
func Capture(from scenarios.Capture, answer history.Response) (string, error) {
	value, err := capture(from, answer)
	if err == nil && from.Regexp != "" {
		value, err = firstMatch(from.Regexp, value)
	}
	if err == nil && value == "" {
		return "", errors.New("it is empty")
	}
	return value, err
}

func capture(from scenarios.Capture, answer history.Response) (string, error) {
	switch {
	case from.JSON != "":
		return jsonValue([]byte(answer.Body), from.JSON)
	case from.Header != "":
		if values := answer.Header.Values(from.Header); len(values) > 0 {
			return values[0], nil
		}
		return "", fmt.Errorf("the answer has no header %s", from.Header)
	case from.Cookie != "":
		for _, cookie := range (&http.Response{Header: answer.Header}).Cookies() {
			if cookie.Name == from.Cookie {
				return cookie.Value, nil
			}
		}
		return "", fmt.Errorf("the answer sets no cookie %s", from.Cookie)
	case from.Input != "":
		return inputValue(answer.Body, from.Input)
	case from.Regexp != "":
		return answer.Body, nil
	}
	return strings.TrimSpace(answer.Body), nil
}

func firstMatch(expression, text string) (string, error) {
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return "", err
	}
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("nothing matches %s", expression)
	}
	return match[min(1, len(match)-1)], nil
}

// jsonValue follows a path such as $.items[0].id or items.0.id.
func jsonValue(value json.RawMessage, path string) (string, error) {
	if !json.Valid(value) {
		return "", errors.New("the answer is not JSON")
	}
	for step := range strings.FieldsFuncSeq(strings.TrimPrefix(path, "$"), func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		index, err := strconv.Atoi(step)
		switch {
		case json.Unmarshal(value, &object) == nil && object[step] != nil:
			value = object[step]
		case err == nil && json.Unmarshal(value, &list) == nil && index >= 0 && index < len(list):
			value = list[index]
		default:
			return "", fmt.Errorf("the answer has no %q along the path %s", step, path)
		}
	}
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text, nil
	}
	return string(bytes.TrimSpace(value)), nil
}

func inputValue(page, name string) (string, error) {
	document, err := goquery.NewDocumentFromReader(strings.NewReader(page))
	if err != nil {
		return "", err
	}
	for _, input := range document.Find("input").EachIter() {
		if input.AttrOr("name", "") == name {
			return input.AttrOr("value", ""), nil
		}
	}
	return "", fmt.Errorf("the page has no input named %s", name)
}
