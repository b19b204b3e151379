package httpapi

import (
	"slices"
	"strings"
	"time"

	"github.com/shoaljob/shoal/api"
	"github.com/shoaljob/shoal/internal/names"
	"github.com/shoaljob/shoal/internal/state"
	"github.com/shoaljob/shoal/internal/token"
)

func tokenOf(t state.Token) api.Token {
	return api.Token{
		Name: t.Name, Role: api.Role(t.Role), Prefix: t.Prefix,
		Created: timeOf(t.Created), CreatedBy: t.Author, Expires: timeOf(t.Expires),
	}
}

func (s *Server) listTokens(*call) (any, error) {
	list := api.TokenList{Tokens: []api.Token{}}
	tokens, err := s.tokens()
	for _, t := range tokens {
		list.Tokens = append(list.Tokens, tokenOf(t))
	}
	slices.SortFunc(list.Tokens, func(a, b api.Token) int { return strings.Compare(a.Name, b.Name) })
	return list, err
}

func (s *Server) createToken(c *call) (any, error) {
	var request api.TokenRequest
	if err := c.decode(&request); err != nil {
		return nil, err
	}
	switch {
	case !names.Valid(request.Name):
		return nil, invalid("%.140q is not a name for a token: use %s", request.Name, names.Rule)
	case !request.Role.Valid():
		return nil, invalid("%.40q is not a role: use viewer, operator or admin", request.Role)
	case request.Prefix != "" && !names.Valid(request.Prefix):
		return nil, invalid("no job's name can start with %.140q; a prefix is plain text, with no wildcard", request.Prefix)
	case !request.Expires.IsZero() && request.Expires.Before(time.Now()):
		return nil, invalid("the token would have expired already")
	}
	secret := token.New()
	hash := token.HashOf(secret)
	stored := state.Token{
		Name: request.Name, Hash: hash[:], Role: string(request.Role), Prefix: request.Prefix,
		Author: c.who.Name, Created: time.Now().UnixMilli(),
	}
	if !request.Expires.IsZero() {
		stored.Expires = request.Expires.UnixMilli()
	}
	if _, err := s.submit(c, state.Request{AddToken: &stored}); err != nil {
		return nil, err
	}
	return api.NewToken{Token: tokenOf(stored), Secret: secret}, nil
}

func (s *Server) revokeToken(c *call) (any, error) {
	return s.write(c, state.Request{RevokeToken: new(c.name())})
}
