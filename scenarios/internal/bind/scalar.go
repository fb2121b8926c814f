package bind

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

// MaxCount is the largest number that a count or a ratio may be.
const MaxCount = 1_000_000_000

var decimalComma = regexp.MustCompile(`^-?\d+,\d`)

func (d *Decoder) scalar(n *tree.Node, v reflect.Value, o options) {
	if n.Kind != tree.Scalar {
		d.fail(n, `expected a single value but found %s; if it is text that holds ": " or starts with a brace or bracket, put it in quotes`, describe(n))
		return
	}
	var err error
	switch text := strings.TrimSpace(n.Text); {
	case v.Kind() == reflect.String && !readsText(v.Type()):
		err = d.setText(n, v, o)
	case decimalComma.MatchString(text):
		err = fmt.Errorf("%s has a comma; write decimals with a point, as in 0.3, thousands with nothing, as in 1000, and a list in brackets", text)
	default:
		err = d.setValue(text, v, o)
	}
	if err != nil {
		d.fail(n, "%v", err)
	}
}

func (d *Decoder) setText(n *tree.Node, v reflect.Value, o options) error {
	text := n.Text
	switch {
	case text == "" && (o.required || o.short):
		return errors.New("the value is empty")
	case o.ref != "" && !slices.Contains(d.Names[o.ref], text):
		return fmt.Errorf("there is no %s named %q; %s", o.ref, text, d.Problems.Suggest(text, d.Names[o.ref]))
	case o.only != "" && !strings.EqualFold(text, o.only):
		return fmt.Errorf("%q is not known; the only choice is %s", text, o.only)
	case o.only != "":
		text = o.only
	case o.path && text != "" && !filepath.IsAbs(text):
		text = filepath.Join(n.File.Dir, text)
	}
	v.SetString(text)
	return nil
}

func (d *Decoder) setValue(text string, v reflect.Value, o options) error {
	if reader, ok := reflect.TypeAssert[encoding.TextUnmarshaler](v.Addr()); ok {
		err := reader.UnmarshalText([]byte(text))
		if choices, ok := reflect.TypeAssert[enum](v.Addr()); ok && err != nil {
			if closest := tree.Closest(text, choices.Values()); closest != "" {
				return fmt.Errorf("%w; did you mean %q?", err, closest)
			}
		}
		return err
	}
	if v.Kind() == reflect.Bool {
		return setBool(text, v)
	}
	number, err := setNumber(text, v)
	switch {
	case err != nil || o.signed:
		return err
	case number < 0:
		return fmt.Errorf("%s is negative", text)
	case number == 0 && o.positive:
		return errors.New("the value must be above 0")
	case number > MaxCount && v.Type() != durationType:
		return fmt.Errorf("%s is above the limit of %d", text, MaxCount)
	}
	return nil
}

type enum interface{ Values() []string }

var trueWords, falseWords = []string{"true", "yes", "on"}, []string{"false", "no", "off"}

func setBool(text string, v reflect.Value) error {
	word := strings.ToLower(text)
	if !slices.Contains(trueWords, word) && !slices.Contains(falseWords, word) {
		return fmt.Errorf("%q is not true or false", text)
	}
	v.SetBool(slices.Contains(trueWords, word))
	return nil
}

// setNumber returns the number that it set, for its range to be checked.
func setNumber(text string, v reflect.Value) (float64, error) {
	switch {
	case v.Type() == durationType:
		duration, err := ParseDuration(text)
		v.SetInt(int64(duration))
		return float64(duration), err
	case v.CanInt():
		number, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if errors.Is(err, strconv.ErrRange) {
			return 0, fmt.Errorf("%s has too many digits", text)
		} else if err != nil {
			return 0, fmt.Errorf("%q is not a whole number", text)
		}
		v.SetInt(number)
		return float64(number), nil
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		return 0, fmt.Errorf("%q is not a finite number", text)
	}
	v.SetFloat(number)
	return number, nil
}
