// A program, because a test would have Go compile far more of its standard library first.
package main

import "example.com/build/graph"

func expect(g *graph.Graph, wanted string, goals ...string) {
	waves, err := g.Waves(goals...)
	got := ""
	for _, wave := range waves {
		for _, target := range wave {
			got += target + " "
		}
		got += "| "
	}
	switch err.(type) {
	case *graph.UnknownError, *graph.CycleError:
		got = err.Error()
	}
	if got != wanted {
		panic("wanted " + wanted + ", got " + got)
	}
}

func main() {
	var g graph.Graph
	g.Add("app", "ui", "lib", "zlib", "lib")
	g.Add("ui", "lib", "icons")
	g.Add("core", "zlib")
	g.Add("zlib")
	g.Add("icons")
	g.Add("loop", "loop")
	g.Add("broken", "ghost")
	g.Alias("lib", "core")

	goals := []string{"lib", "app", "core"}
	expect(&g, "icons zlib | core | ui | app | ", goals...)
	if goals[0] != "lib" {
		panic("the goals were changed")
	}
	expect(&g, "")
	expect(&g, "loop needs itself", "app", "loop")
	expect(&g, "unknown target ghost", "broken")

	g.MarkFresh("core")
	expect(&g, "icons | ui | ", "ui")
	expect(&g, "icons zlib | ui | app | ", "app")
	expect(&g, "", "lib")

	var deep graph.Graph
	var below []string
	for level := 'A'; level < 'A'+60; level++ {
		pair := []string{"a" + string(level), "b" + string(level)}
		deep.Add(pair[0], below...)
		deep.Add(pair[1], below...)
		below = pair
	}
	if waves, _ := deep.Waves(below...); len(waves) != 60 {
		panic("a deep graph has the wrong number of waves")
	}
}
