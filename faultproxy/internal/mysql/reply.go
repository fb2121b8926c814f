package mysql

import (
	"bytes"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// The first bytes by which the packets of a reply are told apart.
const (
	okMarker     = 0x00
	uploadMarker = 0xfb
	endMarker    = 0xfe
	errorMarker  = 0xff
)

// glance is as much of a packet as tells what it is, with an OK packet's note on the rows.
const glance = 64

// reply moves the packets of one reply, and keeps what they tell.
type reply struct {
	*session
	pipe *wire.Pipe
	move mover

	code      uint16 // of the error that ended it, or 0
	sawStatus bool
	// affected counts the rows that were changed or returned.
	affected    uint64
	severalRows bool

	preparedID uint32
	parameters uint64

	keepsValue bool
	value      []byte
}

func (r *reply) read(form replyForm) error {
	switch form {
	case loginReply:
		return r.readLogin()
	case preparedReply:
		return r.readPrepared()
	case rowsOnly:
		return r.readRows()
	case onePacket:
		start, err := r.peek()
		if err != nil {
			return err
		}
		if start[0] == okMarker {
			r.noteOK(start)
		}
		return r.next()
	}
	for {
		if err := r.readResult(); err != nil || r.code != 0 || !r.status.has(moreResults) {
			return err
		}
	}
}

// peek returns the beginning of the next packet, which is never empty, and notes if it is an error.
func (r *reply) peek() ([]byte, error) {
	for {
		f, start, err := peekPacket(r.pipe, glance)
		if err != nil {
			return nil, err
		}
		code, _ := errorCode(start)
		switch {
		case len(start) == 0:
			return nil, errNotMySQL
		case f.length == fullFrame:
			return []byte{1}, nil // only a row is that long, whatever it begins with
		case code != progressReport:
			r.code = code
			return start, nil
		}
		if err := r.next(); err != nil {
			return nil, err
		}
	}
}

func (r *reply) next() error {
	_, err := movePacket(r.pipe, r.move, nil)
	return err
}

func (r *reply) noteOK(start []byte) {
	read := fields{rest: start[1:]}
	r.affected += read.count()
	read.count() // the id of a new row
	r.status, r.sawStatus = serverStatus(read.integer(2)), true
	r.severalRows = r.severalRows || bytes.Contains(read.rest, []byte("Records:"))
}

func (r *reply) noteEnd(start []byte) {
	if r.has(deprecateEOF) {
		r.noteOK(start)
		return
	}
	read := fields{rest: start[1:]}
	read.take(2) // the number of warnings
	r.status, r.sawStatus = serverStatus(read.integer(2)), true
}

func (r *reply) readLogin() error {
	shift := r.sequenceShift.Load()
	defer r.sequenceShift.Store(0)
	for {
		f, start, err := peekPacket(r.pipe, glance)
		if err != nil {
			return err
		}
		r.code, _ = errorCode(start)
		accepted := len(start) > 0 && start[0] == okMarker
		if accepted {
			r.noteOK(start)
		}
		if err := passShifted(r.pipe, f, -shift); err != nil || accepted || r.code != 0 {
			return err
		}
	}
}

func (r *reply) readPrepared() error {
	start, err := r.peek()
	if err != nil {
		return err
	}
	read := fields{rest: start[1:]}
	r.preparedID = uint32(read.integer(4))
	columns := read.integer(2)
	r.parameters = read.integer(2)
	read.take(3)
	described := !r.has(optionalMetadata) || read.integer(1) != 0
	if err := r.next(); err != nil || r.code != 0 {
		return err
	}
	for _, count := range []uint64{r.parameters, columns} {
		if count > 0 && err == nil {
			err = r.readDefinitions(count, described)
		}
	}
	return err
}

func (r *reply) readResult() error {
	start, err := r.peek()
	switch {
	case err != nil:
		return err
	case r.code != 0:
		return r.next()
	case start[0] == okMarker:
		r.noteOK(start)
		return r.next()
	case start[0] == uploadMarker:
		r.uploading.Store(true)
		r.status |= moreResults // the outcome follows the file
		return r.next()
	}
	read := fields{rest: start}
	columns := read.count()
	described := !r.has(optionalMetadata|cachedMetadata) || read.integer(1) != 0
	if err := r.next(); err != nil {
		return err
	}
	r.status &^= cursorOpen
	if err := r.readDefinitions(columns, described); err != nil || r.code != 0 || r.status.has(cursorOpen) {
		return err
	}
	return r.readRows()
}

func (r *reply) readDefinitions(count uint64, described bool) error {
	for ; described && count > 0; count-- {
		if _, err := r.peek(); err != nil {
			return err
		}
		if err := r.next(); err != nil || r.code != 0 {
			return err
		}
	}
	if r.has(deprecateEOF) {
		return nil
	}
	start, err := r.peek()
	if err != nil {
		return err
	}
	if start[0] == endMarker {
		r.noteEnd(start)
	}
	return r.next()
}

func (r *reply) readRows() error {
	for {
		start, err := r.peek()
		if err != nil {
			return err
		}
		ends := start[0] == endMarker
		switch {
		case ends:
			r.noteEnd(start)
		case r.keepsValue && r.code == 0:
			read := fields{rest: start}
			r.value = bytes.Clone(read.countedText())
		default:
			r.affected++
		}
		if err := r.next(); err != nil || ends || r.code != 0 {
			return err
		}
	}
}
