package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
	"github.com/chaos/chaos/scenarios/runner/internal/traffic"
)

// runSetup resolves the scenario again after each step, since the next may use what it captured.
func (s *Session) runSetup() error {
	for i := range s.scenario.Setup {
		if err := s.runSetupStep(s.scenario.Setup[i]); err != nil {
			return fmt.Errorf("setup step %d: %w", i+1, err)
		}
	}
	return nil
}

func (s *Session) runSetupStep(step scenarios.SetupStep) error {
	answer, err := s.performSetup(step)
	if err != nil {
		return err
	}
	for name, from := range step.Capture {
		value, err := capture(from, answer)
		if err == nil && value == "" {
			err = errors.New("it is empty")
		}
		if err != nil {
			return fmt.Errorf("capturing %s: %w", name, err)
		}
		s.values["var."+name], s.captured = value, append(s.captured, value)
	}
	return s.resolve()
}

// performSetup keeps the answer and the standard output out of its errors, since they may hold what was to be captured.
func (s *Session) performSetup(step scenarios.SetupStep) (history.Response, error) {
	if step.Command != nil {
		spec := process.Spec{Command: *step.Command, Dir: step.Dir}
		var printed process.Tail
		if len(step.Capture) > 0 {
			spec.Stdout = &printed
		}
		err := process.RunWithin(s.ctx, step.Timeout, spec)
		if err == nil && printed.Cut() {
			err = errors.New("it printed more than 512 KiB, which is too much to capture from")
		}
		return history.Response{Body: printed.String()}, err
	}
	ctx, cancel := context.WithTimeout(s.ctx, step.Timeout)
	defer cancel()
	answer, err := traffic.Once(ctx, step.HTTP, s.trafficEnvironment())
	if err == nil && answer.Status >= http.StatusBadRequest {
		err = fmt.Errorf("it was answered with %d %s", answer.Status, http.StatusText(answer.Status))
	}
	if err != nil {
		return answer, fmt.Errorf("%v: %w", step.Request, err)
	}
	return answer, nil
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
	case from.Regexp != "":
		pattern, err := regexp.Compile(from.Regexp)
		if err != nil {
			return "", err
		}
		if match := pattern.FindStringSubmatch(answer.Body); match != nil {
			return match[min(1, len(match)-1)], nil
		}
		return "", fmt.Errorf("nothing matches %s", from.Regexp)
	}
	return strings.TrimSpace(answer.Body), nil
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
