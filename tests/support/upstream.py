"""Programs with the index, linalg and vector ops and their like, which LLVM's tools can run too.

Each is defined on every input that the judge or a testbench makes up.
"""

from polyir.dialects.arith.ops import INTEGER_PREDICATES

_PAIRS = """
func.func @index_ops(%out: memref<Nx7x7xi64>) {
  %values = arith.constant dense<[-9223372036854775807, -7, -1, 0, 2, 64, 9223372036854775807]>
      : vector<7xi64>
  %mask = index.constant 62
  %two = index.constant 2
  %true = index.bool.constant true
  %poison = ub.poison : index
  %bits = index.sizeof
  scf.forall (%i, %j) in (7, 7) {
    %x0 = vector.extract %values[%i] : i64 from vector<7xi64>
    %y0 = vector.extract %values[%j] : i64 from vector<7xi64>
    %x = index.casts %x0 : i64 to index
    %y = index.castu %y0 : i64 to index
    %amount = index.and %y, %mask
    %even = index.shl %y, %two
    %divisor = index.or %even, %two
    BODY
  }
  return
}"""


def _index_ops():
    lines = [f"%r = index.{name} %x, %y" for name in ("add", "sub", "mul", "xor")]
    lines += [f"%r = index.{name}{sign} %x, %y" for name in ("max", "min") for sign in "su"]
    lines += [f"%r = index.{name} %x, %amount" for name in ("shl", "shrs", "shru")]
    divisions = ("divs", "divu", "rems", "remu", "ceildivs", "ceildivu", "floordivs")
    lines += [f"%r = index.{name} %x, %divisor" for name in divisions]
    lines += [
        f"%t = index.cmp {name}(%x, %y)\n%r = index.castu %t : i1 to index"
        for name in INTEGER_PREDICATES
    ]
    lines += [
        f"%t = index.cast{sign} %x : index to i5\n%r = index.cast{sign} %t : i5 to index"
        for sign in "su"
    ]
    lines += ["%r = arith.select %true, %bits, %poison : index"]
    body = [
        line.replace("%r", f"%r{k}").replace("%t ", f"%t{k} ")
        + f"\n%w{k} = index.casts %r{k} : index to i64\n%k{k} = index.constant {k}"
        + f"\nmemref.store %w{k}, %out[%k{k}, %i, %j] : memref<Nx7x7xi64>"
        for k, line in enumerate(lines)
    ]
    return _PAIRS.replace("BODY", "\n".join(body)).replace("<N", f"<{len(lines)}")


_LINEARIZING = """
func.func @linearizing(%out: memref<3x60x5xindex>) {
  affine.for %n = 1 to 4 {
    affine.for %k = -30 to 30 {
      %a:3 = affine.delinearize_index %k into (3, 4) : index, index, index
      %b:3 = affine.delinearize_index %k into (%n, 2) : index, index, index
      %c = affine.linearize_index [%a#2, %a#0, %b#1] by (5, %n) : index
      %d = affine.linearize_index disjoint [%b#2, %a#1] by (2, 3) : index
      %e:2 = affine.delinearize_index %d into (3, 2) : index, index
      affine.store %a#0, %out[%n - 1, %k + 30, 0] : memref<3x60x5xindex>
      affine.store %b#0, %out[%n - 1, %k + 30, 1] : memref<3x60x5xindex>
      affine.store %c, %out[%n - 1, %k + 30, 2] : memref<3x60x5xindex>
      affine.store %e#0, %out[%n - 1, %k + 30, 3] : memref<3x60x5xindex>
      affine.store %e#1, %out[%n - 1, %k + 30, 4] : memref<3x60x5xindex>
    }
  }
  return
}"""

_SCOPES = """
func.func @scopes(%a: memref<6x6xi32>, %b: memref<6x6xi32>, %x: i32) -> i32 {
  %aligned = memref.assume_alignment %a, 4 : memref<6x6xi32>
  %one = index.constant 1
  %two = index.constant 2
  scf.forall (%i, %j) = (%one, 2) to (6, 5) step (%two, 2) {
    memref.store %x, %aligned[%i, %j] : memref<6x6xi32>
  }
  linalg.copy ins(%a : memref<6x6xi32>) outs(%b : memref<6x6xi32>)
  %r = memref.alloca_scope -> (i32) {
    %own = memref.alloca() : memref<i32>
    %old = affine.load %a[1, 3] : memref<6x6xi32>
    affine.store %old, %own[] : memref<i32>
    %v = affine.load %own[] : memref<i32>
    memref.alloca_scope.return %v : i32
  }
  linalg.fill ins(%x : i32) outs(%a : memref<6x6xi32>)
  return %r : i32
}"""

_NESTS = """
func.func @nests(%a: memref<5x7xf32>, %w: memref<3xf32>, %b: memref<3x5xf32>, %s: f32) -> i64 {
  %last = memref.alloca() : memref<i64>
  %open = memref.cast %w : memref<3xf32> to memref<?xf32>
  linalg.generic {
      indexing_maps = [affine_map<(i, j, k) -> (i, 2 * j + k)>, affine_map<(i, j, k) -> (k)>,
                       affine_map<(i, j, k) -> ()>, affine_map<(i, j, k) -> (j, i)>,
                       affine_map<(i, j, k) -> ()>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %open, %s : memref<5x7xf32>, memref<?xf32>, f32)
      outs(%b, %last : memref<3x5xf32>, memref<i64>) {
  ^bb0(%x: f32, %y: f32, %scale: f32, %sum: f32, %unset: i64):
    %i = linalg.index 0 : index
    %k = linalg.index 2 : index
    %place = affine.apply affine_map<(i, k) -> (10 * i + k)>(%i, %k)
    %number = arith.index_cast %place : index to i64
    %0 = arith.mulf %x, %y : f32
    %1 = arith.mulf %sum, %scale : f32
    %2 = arith.addf %0, %1 : f32
    linalg.yield %2, %number : f32, i64
  }
  %r = affine.load %last[] : memref<i64>
  return %r : i64
}"""

_TRANSFERS = """
func.func @transfers(%a: memref<4x5xi32>, %out: memref<6x4x3x4xi32>, %pad: i32) {
  %mask = arith.constant dense<[[1, 0], [1, 1], [0, 1]]> : vector<3x2xi1>
  %row = arith.constant dense<[1, 0, 1]> : vector<3xi1>
  %0 = index.constant 0
  %1 = index.constant 1
  %2 = index.constant 2
  %3 = index.constant 3
  %4 = index.constant 4
  %5 = index.constant 5
  affine.for %i = 0 to 4 {
    %j = affine.apply affine_map<(i) -> (i + 1)>(%i)
    %plain = vector.transfer_read %a[%i, %j], %pad : memref<4x5xi32>, vector<2x3xi32>
    vector.transfer_write %plain, %out[%0, %i, %2, %i] : vector<2x3xi32>, memref<6x4x3x4xi32>
    %turned = vector.transfer_read %a[%i, %j], %pad, %mask
        {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<4x5xi32>, vector<2x3xi32>
    vector.transfer_write %turned, %out[%1, %i, %0, %0] {in_bounds = [true, true]}
        : vector<2x3xi32>, memref<6x4x3x4xi32>
    vector.transfer_write %plain, %out[%2, %i, %0, %i], %mask
        {permutation_map = affine_map<(n, m, i, j) -> (j, i)>}
        : vector<2x3xi32>, memref<6x4x3x4xi32>
    %repeated = vector.transfer_read %a[%i, %j], %pad, %row
        {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>}
        : memref<4x5xi32>, vector<2x3xi32>
    vector.transfer_write %repeated, %out[%3, %i, %0, %0] : vector<2x3xi32>, memref<6x4x3x4xi32>
    %inside = vector.transfer_read %a[%i, %1], %pad {in_bounds = [true]}
        : memref<4x5xi32>, vector<3xi32>
    vector.transfer_write %inside, %out[%4, %i, %1, %i], %row : vector<3xi32>, memref<6x4x3x4xi32>
    %single = vector.transfer_read %a[%i, %j], %pad : memref<4x5xi32>, vector<i32>
    vector.transfer_write %single, %out[%5, %i, %1, %1] : vector<i32>, memref<6x4x3x4xi32>
  }
  return
}"""


def reductions(type_, kinds):
    array, vector = f"memref<{len(kinds)}x5x{type_}>", f"vector<5x{type_}>"
    body = [
        f"""%v{k} = affine.vector_load %a[{k}, 0] : {array}, {vector}
        %r{k} = vector.reduction <{kind}>, %v{k} : {vector} into {type_}
        %s{k} = vector.reduction <{kind}>, %v{k}, %start : {vector} into {type_}
        affine.store %r{k}, %a[{k}, 0] : {array}
        affine.store %s{k}, %a[{k}, 1] : {array}"""
        for k, kind in enumerate(kinds)
    ]
    header = f"func.func @reduce_{type_}(%a: {array}, %start: {type_}) {{"
    return "\n".join([header, *body, "return\n}"])


PROGRAMS = [
    _index_ops(),
    _LINEARIZING,
    _SCOPES,
    _NESTS,
    _TRANSFERS,
    reductions("i8", ["add", "mul", "and", "or", "xor", "minsi", "minui", "maxsi", "maxui"]),
    reductions("f32", ["add", "mul", "minnumf", "maxnumf", "minimumf", "maximumf"]),
]

RESOURCES = """
memref.global "private" constant @halves : memref<2xbf16> = dense_resource<"two halves">
memref.global "private" constant @table : memref<2x2xi16> = dense_resource<table>
func.func @resources(%out: memref<2x2xi16>, %wide: memref<2xf32>) {
  %table = memref.get_global @table : memref<2x2xi16>
  %halves = memref.get_global @halves : memref<2xbf16>
  %scales = arith.constant dense_resource<scales> : tensor<2xf32>
  linalg.copy ins(%table : memref<2x2xi16>) outs(%out : memref<2x2xi16>)
  affine.for %i = 0 to 2 {
    %0 = affine.load %halves[%i] : memref<2xbf16>
    %1 = arith.extf %0 : bf16 to f32
    %2 = tensor.extract %scales[%i] : tensor<2xf32>
    %3 = arith.mulf %1, %2 : f32
    affine.store %3, %wide[%i] : memref<2xf32>
  }
  return
}
{-#
  dialect_resources: {
    builtin: {
      table: "0x020000000100FEFF00010080",  // The first four bytes are the alignment.
      "two halves": "0x02000000C03F20C0",
      scales: "0x040000000000004000004040"
    }
  },
  external_resources: {
    other: { table: "0x020000000000000000000000" }
  }
#-}"""

AXI = """
func.func @f(%p: !hls.axi<memref<2xi8, 12>, 0 : i32>) {
  %b = hls.axi.bundle "data" : <0 : i32>
  %a = hls.axi.port %b, %p : <0 : i32>, (!hls.axi<memref<2xi8, 12>, 0 : i32>) -> memref<2xi8, 12>
  %0 = affine.load %a[0] : memref<2xi8, 12>
  affine.store %0, %a[1] : memref<2xi8, 12>
  return
}"""
