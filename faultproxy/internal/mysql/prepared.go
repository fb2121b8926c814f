package mysql

import (
	"bytes"
	"math"
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
)

// latestPrepared is the id by which MariaDB's drivers execute a statement before they have heard its own.
const latestPrepared = math.MaxUint32

// prepared is a statement that the server has accepted.
type prepared struct {
	query      sqltext.Query
	parameters uint64
	// unsentTypes are the types of the parameters, if the server never got the execution that gave them. Drivers
	// give them only once.
	unsentTypes []byte
	// longData was sent ahead of the next execution, up to a bound.
	longData []byte
}

// execution is the parts of a command that executes a prepared statement.
type execution struct {
	nulls, types, values []byte
	// bindAt is the place of the flag that tells whether types follow, or 0 without parameters.
	bindAt int
}

func (s *session) preparedBy(c *command) *prepared {
	read := fields{rest: c.head[1:]}
	return s.prepared[uint32(read.integer(4))]
}

func (s *session) readExecution(c *command, statement *prepared) execution {
	const countFollows = 0x08
	read := fields{rest: c.head[1:]}
	read.take(4)
	if c.head[0] == comBulkExecute {
		return execution{values: read.rest}
	}
	flags := read.integer(1)
	read.take(4)
	count := statement.parameters
	if s.has(queryAttributes) && (count > 0 || flags&countFollows != 0) {
		count = read.count()
	}
	if count == 0 {
		return execution{}
	}
	e := execution{nulls: read.take((count + 7) / 8), bindAt: len(c.head) - len(read.rest)}
	if read.integer(1) != 0 {
		types := read.rest
		s.readTypes(&read, count)
		e.types = types[:len(types)-len(read.rest)]
	}
	if read.short {
		return execution{}
	}
	e.values = read.rest
	return e
}

func (s *session) readTypes(read *fields, count uint64) (types []byte) {
	for ; count > 0 && !read.short; count-- {
		types = append(types, byte(read.integer(2)))
		if s.has(queryAttributes) {
			read.countedText()
		}
	}
	return types
}

// withhold notes that the server will not get this execution.
func (p *prepared) withhold(e execution) {
	if e.types != nil {
		p.unsentTypes = bytes.Clone(e.types)
	}
}

// restoreTypes gives an execution the types that a withheld one carried.
func (p *prepared) restoreTypes(c *command, e execution) {
	if p.unsentTypes != nil && e.types == nil && e.bindAt > 0 && len(c.head)+c.unread+len(p.unsentTypes) < fullFrame {
		c.head[e.bindAt] = 1
		c.head = slices.Insert(c.head, e.bindAt+1, p.unsentTypes...)
	}
	p.unsentTypes = nil
}

// valueSizes are those of the types whose values have no length before them.
var valueSizes = map[byte]uint64{0x01: 1, 0x02: 2, 0x03: 4, 0x04: 4, 0x05: 8, 0x06: 0, 0x08: 8, 0x09: 4, 0x0d: 2}

// splitAttributes parts the text of a query from the attributes that MySQL's drivers put before it.
func (s *session) splitAttributes(payload []byte) (attributes, text []byte) {
	if !s.has(queryAttributes) {
		return nil, payload
	}
	read := fields{rest: payload}
	count := read.count()
	read.count() // the number of sets, which is always 1
	if count > 0 {
		nulls := read.take((count + 7) / 8)
		read.take(1)
		for i, kind := range s.readTypes(&read, count) {
			switch size, fixed := valueSizes[kind]; {
			case read.short || nulls[i/8]&(1<<(i%8)) != 0:
			case fixed:
				read.take(size)
			default:
				read.countedText()
			}
		}
	}
	return payload[:len(payload)-len(read.rest)], read.rest
}
