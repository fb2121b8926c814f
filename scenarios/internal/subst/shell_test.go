package subst

import (
	"math/rand/v2"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// filled puts value in place of each § in the template.
func filled(template, value string) (pieces []Piece) {
	for literal := range strings.SplitSeq(template, "§") {
		pieces = append(pieces, Piece{"var.x", value}, Piece{Text: literal})
	}
	return pieces[1:]
}

func TestValuesStayDataInARealShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"'", `"`, `\`, "`", "$", "$(echo no)", ";", " ", "\n", "#", "*", "(", ")", "~", "&", "é", "a"}
	values := []string{"", "plain", "two words", "'; echo no; '", `"; echo no; "`}
	for range 40 {
		var value string
		for range 6 {
			value += pieces[random.IntN(len(pieces))]
		}
		values = append(values, value)
	}
	for _, template := range []string{
		`printf '<%s>' §`,
		`printf '<%s>' "§"`,
		`printf '<%s>' '§'`,
		`printf %s "$(printf '<%s>' §)"`,
		`printf %s "$(printf %s "<§>")"`,
		`: \' "it's" '"' "\"" a#b "${HOME}" "(" $(:); printf '<%s>' §`,
		"# it's § here\nprintf '<%s>' §",
		"cat >/dev/null <<EOF\nit's\nEOF\n: `echo \"'\"` $((1 << 2)); printf '<%s>' §",
		"printf \\\n'<%s>' \\\n\"\\\n§\"",
		`printf %s "$(case a in a) printf '<%s>' §;; esac)"`,
		`x=é§; for y in "${x#é}"; do printf '<%s>' "$y"; done`,
		`x=\\§; printf '<%s>' "${x#?}"`,
	} {
		var script, want strings.Builder
		for _, value := range values {
			line, err := ForShell(filled(template, value))
			if err != nil {
				t.Fatalf("%s with %q: %v", template, value, err)
			}
			script.WriteString(line + "\n")
			want.WriteString("<" + value + ">")
		}
		if got, err := exec.Command("sh", "-c", script.String()).CombinedOutput(); err != nil || string(got) != want.String() {
			t.Errorf("%s: %v\ngot  %q\nwant %q", template, err, got, want.String())
		}
	}
}

func TestRefusesWhatItCannotQuote(t *testing.T) {
	for _, template := range []string{"cat <<EOF\n§\nEOF", "echo `echo §`", `echo \§`, "echo $((§))",
		`echo ${X:-"§"}`, `echo $'§'`, `echo $'\'' §`, `echo "$§"`, `echo "§`, "a[§]=1"} {
		if line, err := ForShell(filled(template, "a; b")); err == nil {
			t.Errorf("%s gave %s", template, line)
		}
		if _, err := ForShell(filled(template, "8080")); err != nil {
			t.Errorf("%s: %v", template, err)
		}
	}
}

func TestWindowsQuoting(t *testing.T) {
	got, err := ForCmd(filled(`app § "§"`, `C:\a & b`))
	if want := `app "C:\a & b" "C:\a & b"`; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if line, err := ForCmd(filled("app §", `" & b`)); err == nil {
		t.Errorf("got %s", line)
	}
}
