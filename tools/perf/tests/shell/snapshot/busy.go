// SPDX-License-Identifier: GPL-2.0

// busy: an HTTP server on the socket "socket", whose requests are slow and leave garbage.
package main

import (
	"encoding/json"
	"net"
	"net/http"
	"sort"
)

//go:noinline
func render(writer http.ResponseWriter, _ *http.Request) {
	rows := make([]map[string]int, 2000)

	for i := range rows {
		rows[i] = map[string]int{"key": i * 7919 % len(rows)}
	}
	sort.Slice(rows, func(a, b int) bool { return rows[a]["key"] < rows[b]["key"] })
	json.NewEncoder(writer).Encode(rows)
}

func main() {
	listener, err := net.Listen("unix", "socket")

	if err == nil {
		err = http.Serve(listener, http.HandlerFunc(render))
	}
	panic(err)
}
