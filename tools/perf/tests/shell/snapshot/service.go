// SPDX-License-Identifier: GPL-2.0

// service MS: goroutines serve requests, in which they change threads, outgrow
// their stacks, panic and exit. Then it idles, for a false alarm to go off, and
// then one request takes that long.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

//go:noinline
func dig(depth int) int {
	var pad [256]byte

	pad[depth&255] = byte(depth)
	if depth == 0 {
		return 0
	}
	return dig(depth-1) + int(pad[depth*7&255])
}

// Its frame does not fit a new goroutine's stack, so its prologue runs twice.
//
//go:noinline
func handle(request int, pause time.Duration) (result int) {
	var pad [16384]byte

	defer func() {
		if request%7 == 6 && recover() != nil {
			result = 2
		}
	}()
	pad[request] = 1
	time.Sleep(pause)
	switch {
	case request%5 == 4 || request%7 == 6:
		panic("bad request")
	case request%11 == 10:
		runtime.Goexit()
	}
	return dig(500) + int(pad[request*request%len(pad)])
}

func serve(request int, pause time.Duration) (result int) {
	defer func() {
		if recover() != nil {
			result = 1
		}
	}()
	return handle(request, pause)
}

func main() {
	var sum int64
	var workers sync.WaitGroup

	ms, _ := strconv.Atoi(os.Args[1])
	slow := time.Duration(ms) * time.Millisecond
	for request := 0; request < 100; request++ {
		workers.Add(1)
		go func(request int) {
			defer workers.Done()
			atomic.AddInt64(&sum, int64(serve(request, time.Millisecond)))
			time.Sleep(slow)
		}(request)
	}
	runtime.GC()
	workers.Wait()

	fmt.Fprintln(os.Stderr, "slow from here on")
	// Threads exit meanwhile, among them the one that the slow call begins in.
	result := make(chan int)
	go func() { result <- serve(1, slow) }()
	for i := 0; i < 20; i++ {
		time.Sleep(time.Millisecond)
		go runtime.LockOSThread()
	}
	fmt.Println(sum + int64(<-result))
	os.Exit(3)
}
