package subst

import (
	"regexp"
	"strings"
)

var harmlessToCmd = regexp.MustCompile(`^[\pL\pN_@+:./\\-]+$`)

// ForCmd is [ForShell] for cmd.exe, which has only double quotes, and expands variables inside them.
func ForCmd(pieces []Piece) (string, error) {
	var command strings.Builder
	inQuotes := false
	for _, piece := range pieces {
		switch {
		case piece.Name == "":
			inQuotes = inQuotes != (strings.Count(piece.Text, `"`)%2 == 1)
		case harmlessToCmd.MatchString(piece.Text):
		case strings.HasSuffix(command.String(), "^"), strings.ContainsAny(piece.Text, "\"%!\r\n"):
			return "", unquotable(piece.Name)
		case !inQuotes:
			piece.Text = `"` + piece.Text + `"`
		}
		command.WriteString(piece.Text)
	}
	return command.String(), nil
}
