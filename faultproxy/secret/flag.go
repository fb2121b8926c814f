package secret

import "strings"

// shortFlags are those that take a password in one program, and something else in most.
var shortFlags = map[string]string{
	"mysql": "-p", "mysqladmin": "-p", "mysqldump": "-p", "mariadb": "-p", "mariadb-admin": "-p", "mariadb-dump": "-p",
	"mongosh": "-p", "sshpass": "-p", "login": "-p", "redis-cli": "-a", "valkey-cli": "-a", "sqlcmd": "-P",
}

// findFlags finds the arguments of flags, in a command that is written as a line or as a list.
func (s *scanner) findFlags() {
	for at := 0; ; {
		next := strings.IndexByte(s.text[at:], '-')
		if next < 0 {
			return
		}
		at += next
		end := at + run(s.text[at:], inWord)
		if at == 0 || strings.IndexByte(" \t\n\"'[,", s.text[at-1]) >= 0 {
			end = max(end, s.readFlag(at, end))
		}
		at = end
	}
}

// readFlag takes the secret of the flag between start and end, if it has one. It returns how far it has read, or 0.
func (s *scanner) readFlag(start, end int) int {
	flag := s.text[start:end]
	switch {
	case len(flag) < 2:
	case flag == "--user", flag == "--proxy-user", flag == "-u", flag == "-U":
		return s.readLogin(s.argumentAfter(end))
	case isName(flag) && !strings.HasPrefix(s.text[end:], "="):
		return s.readArgument(flag, s.argumentAfter(end))
	case flag[1] == 'u':
		return s.readLogin(start + 2)
	case flag[1] != '-':
		return s.readShortFlag(start, end)
	}
	return 0
}

func (s *scanner) readShortFlag(start, end int) int {
	flag := s.text[start : start+2]
	program := s.programThatTakes(flag, start)
	switch {
	case program == "":
		return 0
	case end > start+2:
		return s.readArgument("", start+2)
	case strings.HasPrefix(program, "mysql"), strings.HasPrefix(program, "mariadb"):
		return 0 // their -p alone asks for it
	}
	return s.readArgument("", s.argumentAfter(end))
}

// programThatTakes returns the program earlier in this command for which the flag gives a password.
func (s *scanner) programThatTakes(flag string, at int) string {
	const longestCommand = 300 // keeps the search linear
	if flag != "-p" && flag != "-a" && flag != "-P" {
		return ""
	}
	command := s.text[max(0, at-longestCommand):at]
	command = command[strings.LastIndexAny(command, "\n;|&")+1:]
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return r > 'z' || !inWord(byte(r)) }) {
		if shortFlags[word] == flag {
			return word
		}
	}
	return ""
}

// argumentAfter is where the argument of a flag that ends here begins, behind its opening quote. Without one it is 0.
func (s *scanner) argumentAfter(end int) int {
	at := end + len(quoteAt(s.text[end:]))
	gap := run(s.text[at:], func(c byte) bool { return isSpace(c) || c == ',' || c == '=' })
	at += gap
	at += len(quoteAt(s.text[at:]))
	if gap == 0 || at == len(s.text) || s.text[at] == '-' {
		return 0
	}
	return at
}

func (s *scanner) argumentEnd(start int) int {
	if quote := quoteBefore(s.text[:start]); quote != "" {
		return start + quotedLength(s.text[start:], quote)
	}
	return start + len(strings.TrimSuffix(s.text[start:start+bareLength(s.text[start:], wordEnders)], ","))
}

func (s *scanner) readArgument(flag string, start int) int {
	if start == 0 || s.isNoValue(flag, start) {
		return 0
	}
	end := s.argumentEnd(start)
	s.addValue(flag, start, end, minLength)
	return end
}

// readLogin takes the password of curl's user:password.
func (s *scanner) readLogin(start int) int {
	if start == 0 {
		return 0
	}
	end := s.argumentEnd(start)
	user, password, ok := strings.Cut(s.text[start:end], ":")
	isDockers := user != "" && run(user, isDigit) == len(user) && run(password, isDigit) == len(password) // uid:gid
	if ok && !isDockers && !strings.HasPrefix(password, "//") && !s.isNoValue("", end-len(password)) {
		s.add(end-len(password), end, 1)
	}
	return end
}
