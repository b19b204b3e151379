package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/shoaljob/shoal/internal/clusterkey"
)

// Whoami says who the caller is.
func (c *Client) Whoami(ctx context.Context) (*Identity, error) {
	return c.get[Identity](ctx, "/v1/whoami", nil)
}

// SignInCode makes a code that opens one console session as the caller.
func (c *Client) SignInCode(ctx context.Context) (*SignInCode, error) {
	return c.call[SignInCode](ctx, http.MethodPost, "/v1/session/codes", nil)
}

// Tokens lists every token.
func (c *Client) Tokens(ctx context.Context) (*TokenList, error) {
	return c.get[TokenList](ctx, "/v1/tokens", nil)
}

// CreateToken makes a token.
func (c *Client) CreateToken(ctx context.Context, req TokenRequest) (*NewToken, error) {
	return c.call[NewToken](ctx, http.MethodPost, "/v1/tokens", req)
}

// RevokeToken revokes a token.
func (c *Client) RevokeToken(ctx context.Context, name string) (*Written, error) {
	return c.call[Written](ctx, http.MethodDelete, "/v1/tokens/"+segment(name), nil)
}

// Keys says which members hold which cluster keys.
func (c *Client) Keys(ctx context.Context) (*Keyring, error) {
	return c.get[Keyring](ctx, "/v1/keys", nil)
}

// InstallKey has every member accept a key. It travels sealed with the client's own key.
func (c *Client) InstallKey(ctx context.Context, text string) (*Keyring, error) {
	if c.token != "" {
		return nil, errors.New("installing a key takes the present key, not a token; set SHOAL_KEY or pass -key-file")
	}
	key, err := clusterkey.Parse(text)
	if err != nil {
		return nil, err
	}
	return c.call[Keyring](ctx, http.MethodPost, "/v1/keys/install", KeyRequest{Fingerprint: key.Fingerprint(), Sealed: c.key.Seal(key)})
}

// UseKey has every member use a key that all accept.
func (c *Client) UseKey(ctx context.Context, fingerprint string) (*Keyring, error) {
	return c.call[Keyring](ctx, http.MethodPost, "/v1/keys/use", KeyRequest{Fingerprint: fingerprint})
}

// RemoveKey has every member forget a key that none uses.
func (c *Client) RemoveKey(ctx context.Context, fingerprint string) (*Keyring, error) {
	return c.call[Keyring](ctx, http.MethodPost, "/v1/keys/remove", KeyRequest{Fingerprint: fingerprint})
}
