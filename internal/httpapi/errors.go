package httpapi

import (
	"net/http"

	"github.com/shoaljob/shoal/api"
)

func invalid(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

func unauthorized(format string, args ...any) error {
	return api.Errorf(http.StatusUnauthorized, format, args...)
}

func forbidden(format string, args ...any) error {
	return api.Errorf(http.StatusForbidden, format, args...)
}

func notFound(format string, args ...any) error {
	return api.Errorf(http.StatusNotFound, format, args...)
}

func conflict(format string, args ...any) error {
	return api.Errorf(http.StatusConflict, format, args...)
}

func unavailable(format string, args ...any) error {
	return api.Errorf(http.StatusServiceUnavailable, format, args...)
}
