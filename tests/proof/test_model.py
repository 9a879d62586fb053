"""The public model of a function, against a trace in Python."""

import pytest

import polyir
from polyir.affine import UnionRelation

STENCIL = """func.func @f(%a: memref<9xf32>) {
  affine.for %t = 0 to 3 {
    affine.for %i = 1 to 8 step 2 {
      %x = affine.load %a[%i - 1] : memref<9xf32>
      affine.store %x, %a[%i + 1] : memref<9xf32>
      affine.if affine_set<(t, i) : (t - i >= 0)>(%t, %i) {
        affine.store %x, %a[2 * %t] : memref<9xf32>
      }
    }
  }
  return
}
"""


def test_the_dataflow_is_that_of_a_trace():
    last, flows = {}, []
    for t in range(3):
        for i in range(1, 8, 2):
            flows += [f"{last[i - 1]} -> S0[{t}, {i}]"] if i - 1 in last else []
            last[i + 1] = f"S1[{t}, {i}]"
            if t >= i:
                last[2 * t] = f"S2[{t}, {i}]"
    expected = UnionRelation.parse("{" + "; ".join(flows) + "}")
    assert polyir.polyhedral_model(STENCIL).dataflow.is_equal(expected)


def test_arrays_that_may_overlap_need_a_promise():
    text = STENCIL.replace("%a: ", "%b: memref<9xf32>, %a: ").replace("load %a", "load %b")
    with pytest.raises(polyir.NotModelledError, match="may overlap"):
        polyir.polyhedral_model(text)
    assert polyir.polyhedral_model(text, "f", noalias=True).dataflow.is_empty()


def test_a_subscript_that_depends_on_data_is_refused():
    text = """func.func @f(%a: memref<4xindex>) {
      affine.for %i = 0 to 4 {
        %k = affine.load %a[%i] : memref<4xindex>
        memref.store %i, %a[%k] : memref<4xindex>
      }
      return
    }"""
    with pytest.raises(polyir.NotModelledError, match="line 4 depend on data"):
        polyir.polyhedral_model(text)


def test_a_function_that_is_not_there_is_named_so():
    with pytest.raises(polyir.UnknownNameError, match="there are @f"):
        polyir.polyhedral_model(STENCIL, "g")


@pytest.mark.parametrize("offsets", [(0, 1, 2), (0, 2), (0, 1, 2, 3), (4, 1, 0, 2)])
def test_the_copies_of_an_unrolled_store_have_the_dataflow_of_a_trace(offsets):
    stores = [f"affine.store %x, %a[3 * %i + {k}] : memref<16xf32>" for k in offsets]
    text = f"""func.func @f(%a: memref<16xf32>, %x: f32) {{
      affine.for %i = 0 to 4 {{ {" ".join(stores)} }}
      affine.for %j = 0 to 16 {{ %y = affine.load %a[%j] : memref<16xf32> }}
      return
    }}"""
    last = {3 * i + k: f"S{n}[{i}]" for i in range(4) for n, k in enumerate(offsets)}
    flows = [f"{write} -> S{len(offsets)}[{cell}]" for cell, write in last.items()]
    assert polyir.polyhedral_model(text).dataflow.is_equal("{" + "; ".join(flows) + "}")
