package job

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// HCL's tokens and trees take a hundred times the room of their text, so a file is parsed in
// pieces of whole jobs.
const (
	minPieceBytes = 1 << 10
	maxPieceBytes = 8 << 20
)

// section is a job file, or some whole lines of one.
type section struct {
	filename string
	src      []byte
	start    hcl.Pos
}

// source returns the text of a range.
func (s section) source(r hcl.Range) []byte {
	return s.src[r.Start.Byte-s.start.Byte : r.End.Byte-s.start.Byte]
}

// parseInPieces parses the pieces of a section side by side.
func (s section) parseInPieces() (parts []parsed) {
	pieces := s.cut()
	for _, piece := range pieces {
		if len(piece.src) > maxPieceBytes {
			return failure(s.filename, piece.start, "Job too large", fmt.Sprintf("a job takes at most %d MB of its file", maxPieceBytes>>20))
		}
	}
	alone := make([]parsed, len(pieces))
	inParallel(len(pieces), func(i int) { alone[i] = pieces[i].parse() })
	for len(pieces) > 0 {
		part, joined, n := alone[0], pieces[0], 1
		// A cut inside a heredoc or comment is undone. Doubling keeps that linear.
		for len(part.diags) > 0 && n < len(pieces) && joined.endsOpen() {
			n = min(2*n, len(pieces))
			last := pieces[n-1]
			joined.src = s.source(hcl.Range{Start: joined.start, End: hcl.Pos{Byte: last.start.Byte + len(last.src)}})
			part = joined.parse()
		}
		parts, pieces, alone = append(parts, part), pieces[n:], alone[n:]
	}
	return parts
}

var jobStart = regexp.MustCompile(`\n[ \t]*job[ \t"][^=\n]*\{`)

// cut splits the section at lines on which a job seems to start.
func (s section) cut() (pieces []section) {
	for len(s.src) > minPieceBytes {
		found := jobStart.FindIndex(s.src[minPieceBytes:])
		if found == nil {
			break
		}
		head := s.src[:minPieceBytes+found[0]+1]
		pieces = append(pieces, section{s.filename, head, s.start})
		s.src = s.src[len(head):]
		s.start.Byte += len(head)
		s.start.Line += bytes.Count(head, []byte("\n"))
	}
	return append(pieces, s)
}

// endsOpen reports whether the section ends inside a heredoc or a comment.
func (s section) endsOpen() bool {
	tokens, _ := hclsyntax.LexConfig(s.src, s.filename, s.start)
	heredocs := 0
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOHeredoc:
			heredocs++
		case hclsyntax.TokenCHeredoc:
			heredocs--
		case hclsyntax.TokenSlash:
			// HCL takes a /* without an end for two operators.
			if tokens[i+1].Type == hclsyntax.TokenStar {
				return true
			}
		}
	}
	return heredocs > 0
}
