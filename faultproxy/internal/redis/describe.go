package redis

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// longestWord is the longest command name or key prefix that is taken for a word of the program's, not a value.
const longestWord = 32

var commandName = regexp.MustCompile(`^[A-Z][A-Z_.]*$`)

// describe tells what a command asks for, from its first arguments and the number of those that follow.
func describe(args [][]byte, unread int) (*wire.Request, spec) {
	known := lookUp(args[0])
	request := &wire.Request{Command: known.name, Shape: known.name, Role: known.role}
	rest := args[1:]
	switch {
	case known.keys == keysAfterStreams && hasOption(rest, "BLOCK"):
		request.Role = wire.Wait
	case known.name == "ZADD" && hasOption(rest, "INCR"):
		request.Role = wire.Write
	}
	keys := known.keys.pick(rest)
	for _, key := range keys {
		request.Keys = append(request.Keys, string(key))
	}
	values := ""
	if len(rest)+unread > min(1, len(keys)) {
		values = " ?"
	}
	if len(keys) == 0 {
		request.Shape += values
		return request, known.spec
	}
	// Key shares the memory of Shape, and not that of the whole key.
	word, hidden := splitKey(request.Keys[0])
	request.Shape = known.name + " " + word + hidden + values
	request.Key = request.Shape[len(known.name)+1 : len(request.Shape)-len(values)]
	return request, known.spec
}

func lookUp(name []byte) namedSpec {
	var buffer [longestWord]byte
	upper := buffer[:copy(buffer[:], name)]
	for i, b := range upper {
		if 'a' <= b && b <= 'z' {
			upper[i] = b - 'a' + 'A'
		}
	}
	if known, ok := specs[string(upper)]; ok {
		return known
	}
	if text := string(upper); len(name) <= longestWord && commandName.MatchString(text) {
		return namedSpec{unknownCommand, text}
	}
	return namedSpec{spec{wire.Write, noKeys, scripted}, "?"}
}

// splitKey returns the word that a key begins with, such as "session:", and "?" if anything follows it. Whatever
// follows may be somebody's name or token.
func splitKey(key string) (word, hidden string) {
	end := strings.IndexFunc(key, func(r rune) bool { return (r < 'a' || r > 'z') && r != '_' && r != '-' })
	switch {
	case end < 0 && key != "" && len(key) <= longestWord:
		return key, ""
	case end > 0 && end <= longestWord && (key[end] == ':' || key[end] == '/'):
		return key[:end+1], "?"
	}
	return "", "?"
}

func (layout keyLayout) pick(args [][]byte) [][]byte {
	switch layout {
	case firstIsKey:
		return args[:min(1, len(args))]
	case twoKeys:
		return args[:min(2, len(args))]
	case allAreKeys:
		return args
	case keysThenTimeout:
		return args[:max(0, len(args)-1)]
	case keysAndValues:
		var keys [][]byte
		for pair := range slices.Chunk(args, 2) {
			keys = append(keys, pair[0])
		}
		return keys
	case countedAfterOne:
		return countedKeys.pick(args[min(1, len(args)):])
	case countedKeys:
		if len(args) > 0 {
			count, _ := strconv.Atoi(string(args[0])) // the server refuses what is no number
			return args[1:][:min(max(count, 0), len(args)-1)]
		}
	case keysAfterStreams:
		if i := indexOfOption(args, "STREAMS"); i >= 0 {
			return args[i+1:][:(len(args)-i-1)/2]
		}
	}
	return nil
}

func indexOfOption(args [][]byte, option string) int {
	return slices.IndexFunc(args, func(arg []byte) bool { return bytes.EqualFold(arg, []byte(option)) })
}

func hasOption(args [][]byte, option string) bool { return indexOfOption(args, option) >= 0 }
