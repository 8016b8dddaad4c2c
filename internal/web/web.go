package web

import (
	"net"
	"net/http"

	"github.com/conductor/conductor/configs"
)

type Page struct{ http.Handler }

func New(string, configs.Settings, *net.TCPAddr) *Page { return nil }
func (*Page) Close()                                   {}
func (*Page) Link() string                             { return "" }
