package spool

import (
	"iter"
	"slices"
	"sync/atomic"

	"github.com/chaos/chaos/assert/history"
)

// blockSize weighs the cost of reading one record, which decodes its whole block, against that of listing the blocks.
const blockSize = 512

// kind is what a list needs to know about its records.
type kind[T any] struct {
	life  func(*T) history.Span
	ended func(*T) bool
	// admit takes out of a record what should not wait in memory until its block is sealed.
	admit  func(*T)
	fields func(*coder, *T)
}

// list keeps records in blocks. A block is sealed, which moves it to the file, once it is full and all its records
// have ended.
type list[T any] struct {
	kind[T]
	file   *file
	length int
	// sealed has an entry for every block, which counts only if the block is not among the unsealed ones.
	// So snapshots can share it: they never read an entry that is yet to be filled in.
	sealed   []sealedBlock
	unsealed map[int]*unsealedBlock[T]
	lastRead atomic.Pointer[decodedBlock[T]]
}

type sealedBlock struct {
	extent
	// life covers the lives of its records.
	life history.Span
}

type unsealedBlock[T any] struct {
	records []T
	// open counts the records that have not ended.
	open int
	// shared means that a snapshot has these records too.
	shared bool
}

type decodedBlock[T any] struct {
	extent
	records []T
}

func (l *list[T]) Len() int { return l.length }

func (l *list[T]) At(index int) *T { return &l.block(index / blockSize)[index%blockSize] }

func (l *list[T]) From(index int) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for next := index; next < l.length; {
			records := l.block(next / blockSize)[next%blockSize:]
			for i := range records {
				if !yield(next+i, &records[i]) {
					return
				}
			}
			next += len(records)
		}
	}
}

func (l *list[T]) During(span history.Span) iter.Seq2[int, *T] {
	return func(yield func(int, *T) bool) {
		for n := range l.sealed {
			if l.unsealed[n] == nil && !l.sealed[n].life.Overlaps(span) {
				continue
			}
			records := l.block(n)
			for i := range records {
				if l.life(&records[i]).Overlaps(span) && !yield(n*blockSize+i, &records[i]) {
					return
				}
			}
		}
	}
}

func (l *list[T]) block(n int) []T {
	if b := l.unsealed[n]; b != nil {
		return b.records
	}
	stored := l.sealed[n].extent
	if last := l.lastRead.Load(); last != nil && last.extent == stored {
		return last.records
	}
	records, c := make([]T, blockSize), newDecoder(l.file.read(stored))
	for i := range records {
		l.fields(c, &records[i])
	}
	l.lastRead.Store(&decodedBlock[T]{stored, records})
	return records
}

func (l *list[T]) Put(index int, record T) {
	n, i := index/blockSize, index%blockSize
	b := l.unseal(n)
	if index == l.length {
		b.records = append(b.records, record)
		l.length++
	} else {
		if b.shared {
			b.records, b.shared = append(make([]T, 0, blockSize), b.records...), false
		}
		if !l.ended(&b.records[i]) {
			b.open--
		}
		b.records[i] = record
	}
	l.admit(&b.records[i])
	if !l.ended(&b.records[i]) {
		b.open++
	}
	if b.open == 0 && len(b.records) == blockSize {
		l.seal(n, b.records)
	}
}

func (l *list[T]) unseal(n int) *unsealedBlock[T] {
	if b := l.unsealed[n]; b != nil {
		return b
	}
	b := &unsealedBlock[T]{}
	if n == len(l.sealed) {
		b.records, l.sealed = make([]T, 0, blockSize), append(l.sealed, sealedBlock{})
	} else {
		// Snapshots may be reading the entry that sealing it again will change.
		b.records, b.shared, l.sealed = l.block(n), true, slices.Clone(l.sealed)
	}
	if l.unsealed == nil {
		l.unsealed = map[int]*unsealedBlock[T]{}
	}
	l.unsealed[n] = b
	return b
}

func (l *list[T]) seal(n int, records []T) {
	c, all := newEncoder(), l.life(&records[0])
	var record T
	for i := range records {
		life := l.life(&records[i])
		all = history.Span{Start: min(all.Start, life.Start), End: max(all.End, life.End)}
		record = records[i]
		l.fields(c, &record)
	}
	l.sealed[n] = sealedBlock{l.file.append(c.data), all}
	delete(l.unsealed, n)
}

func (l *list[T]) Snapshot() history.Records[T] {
	snapshot := &list[T]{kind: l.kind, file: l.file, length: l.length, sealed: l.sealed, unsealed: map[int]*unsealedBlock[T]{}}
	for n, b := range l.unsealed {
		if !b.shared { // Those of a snapshot already are, and may have several readers.
			b.shared = true
		}
		snapshot.unsealed[n] = new(*b)
	}
	return snapshot
}
