package graph

import (
	"reflect"
	"testing"
)

func TestOrder(t *testing.T) {
	var g Graph
	g.Add("app", "ui", "core")
	g.Add("ui", "core")
	g.Add("core")
	if order, err := g.Order("app"); err != nil || !reflect.DeepEqual(order, []string{"core", "ui", "app"}) {
		t.Fatal(order, err)
	}
}
