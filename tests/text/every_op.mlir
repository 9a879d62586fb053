// One of each syntax that the reader knows. mlir-opt accepts this file.
#shift = affine_map<(d0)[s0] -> (d0 + s0)>
#both = affine_map<(d0) -> (d0 * 2, d0 floordiv 3 + 1)>
#low = affine_set<(d0)[s0] : (s0 - d0 - 1 >= 0, d0 mod 2 == 0)>
!row = memref<8xf32>
module @outer attributes {my.note = "a // b", my.sizes = array<i32: 1, 2>} {
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 8 : i64}
  memref.global @scratch : memref<4xf32> = uninitialized
  func.func private @external(i32 {my.flag}, f32) -> (i32 {my.kind = 1 : i8})
  llvm.mlir.global internal constant @text("ab\00")
  llvm.func @cbrtf(f32) -> f32
  func.func @leftovers(%x: f32) -> (f32, i8) {
    %u = llvm.mlir.undef : f32
    %k = llvm.mlir.constant(1 : i64) : i64
    %0 = llvm.intr.pow(%x, %u) : (f32, f32) -> f32
    %1 = llvm.call @cbrtf(%0) : (f32) -> f32
    %s = llvm.mlir.addressof @text : !llvm.ptr
    %p = llvm.getelementptr inbounds %s[0, %k] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<3 x i8>
    %2 = llvm.load %p : !llvm.ptr -> i8
    return %1, %2 : f32, i8
  }
  func.func @scalars(%a: i32, %x: f32 loc("a.c":1:2), %v: vector<4xf32>) -> i32 attributes {top} {
    %true = arith.constant true
    %c = arith.constant {my.tag} -3 : i32
    %half = arith.constant 5.000000e-01 : f32
    %ones = arith.constant dense<1.0> : vector<4xf32>
    %0 = arith.addi %a, %c overflow<nsw> : i32
    %1 = arith.addi %c, %0 overflow<nsw> : i32
    %2 = arith.divsi %1, %a {unsigned} : i32 loc("a.c":3:4)
    %3 = arith.mulf %x, %half fastmath<nnan,ninf> : f32
    %4 = arith.cmpi slt, %a, %2 : i32
    %5 = arith.cmpf olt, %v, %ones : vector<4xf32>
    %6 = arith.select %5, %v, %ones : vector<4xi1>, vector<4xf32>
    %7 = arith.select %4, %a, %c : i32
    %8 = arith.truncf %3 to_nearest_even : f32 to f16
    %9:2 = arith.addui_extended %a, %7 : i32, i1
    %lo, %hi = arith.mulsi_extended %9#0, %a : i32
    %10 = math.fma %x, %x, %3 : f32
    %11 = math.fpowi %10, %hi : f32, i32
    %12 = call @external(%lo, %11) : (i32, f32) -> i32
    %f = func.constant @external : (i32, f32) -> i32
    %13 = func.call_indirect %f(%12, %x) : (i32, f32) -> i32
    cf.assert %true, "never"
    cf.cond_br %4 weights([1, 2]), ^left(%13 : i32), ^right
  ^left(%l: i32):
    cf.switch %l : i32, [
      default: ^right,
      -1: ^done(%l : i32)
    ]
  ^right:
    cf.br ^done(%a : i32)
  ^done(%r: i32):
    return %r : i32
  }
  func.func @arrays(%m: memref<4x8xf32>, %bytes: memref<64xi8>, %n: index, %x: f32) {
    %0 = memref.alloc(%n) {alignment = 64 : i64} : memref<?xf32, 1>
    %1 = memref.alloca() : !row
    %2 = memref.load %m[%n, %n] : memref<4x8xf32>
    memref.store %2, %1[%n] : !row
    %3 = memref.dim %0, %n : memref<?xf32, 1>
    %4 = memref.subview %m[%n, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
    memref.copy %4, %1 : memref<8xf32, strided<[1], offset: ?>> to !row
    %5 = memref.cast %1 : !row to memref<*xf32>
    %6 = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>
    %7 = memref.expand_shape %1 [[0, 1]] output_shape [2, 4] : !row into memref<2x4xf32>
    %8 = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<4x8xf32> to memref<?xf32>
    %9 = memref.view %bytes[%n][] : memref<64xi8> to memref<2xf32>
    %10 = memref.transpose %m (d0, d1) -> (d1, d0) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
    %11 = memref.get_global @table : memref<2xi32>
    %12 = memref.reshape %m(%11) : (memref<4x8xf32>, memref<2xi32>) -> memref<?x?xf32>
    %13 = memref.atomic_rmw addf %x, %1[%n] : (f32, !row) -> f32
    %14 = memref.rank %5 : memref<*xf32>
    memref.dealloc %0 : memref<?xf32, 1>
    return
  }
  func.func @affine(%m: !row, %n: index, %x: f32) {
    %sum = affine.for %i = 0 to %n step 2 iter_args(%s = %x) -> (f32) {
      %j = affine.apply #shift(%i)[%n]
      %k = affine.min #both(%i)
      %old = affine.load %m[%j * 2 + symbol(%n) - 1] : !row
      %new = affine.if #low(%i)[%n] -> f32 {
        affine.yield %old : f32
      } else {
        affine.yield %s : f32
      } {my.guard}
      affine.for %l = max #both(%i) to min affine_map<(d0) -> (d0, 8)>(%j) {
        affine.store %new, %m[%l] {to = "m"} : !row
        %v = affine.vector_load %m[%l] : !row, vector<2xf32>
        affine.vector_store %v, %m[0] : !row, vector<2xf32>
        affine.prefetch %m[%l], read, locality<3>, data : !row
      } {loop_name = "l"}
      affine.yield %new : f32
    }
    %total = affine.parallel (%i, %j) = (0, max(1, symbol(%n))) to (8, 9) step (1, 2) reduce ("addf") -> f32 {
      affine.yield %sum : f32
    }
    return
  }
  func.func @lanes(%m: !row, %n: index, %x: f32) {
    %0 = tensor.generate %n {
    ^bb0(%i: index, %j: index):
      tensor.yield %x : f32
    } : tensor<2x?xf32>
    %1 = tensor.dim %0, %n : tensor<2x?xf32>
    %2 = tensor.extract %0[%n, %1] : tensor<2x?xf32>
    %3 = tensor.empty(%n) : tensor<?xf32>
    %4 = tensor.insert %2 into %3[%n] : tensor<?xf32>
    %5 = tensor.from_elements %x, %2 : tensor<2xf32>
    %6 = tensor.cast %5 : tensor<2xf32> to tensor<?xf32>
    %7 = vector.load %m[%n] : !row, vector<2xf32>
    %8 = vector.broadcast %x : f32 to vector<2xf32>
    %9 = vector.extract %7[%n] : f32 from vector<2xf32>
    %10 = vector.insert %9, %8[1] : f32 into vector<2xf32>
    %11 = vector.from_elements %x, %9 : vector<2xf32>
    %12 = vector.fma %7, %10, %11 : vector<2xf32>
    %13 = vector.shuffle %12, %7 [0, 3, 1] : vector<2xf32>, vector<2xf32>
    vector.store %13, %m[%n] : !row, vector<3xf32>
    return
  }
  func.func @structured(%n: index, %a: i32, %p: i1, %x: f32) {
    %0 = scf.for %i = %a to %a step %a iter_args(%s = %x) -> (f32) : i32 {
      %t = scf.if %p -> f32 {
        scf.yield %s : f32
      } else {
        scf.yield %x : f32
      }
      scf.yield %t : f32
    }
    %1 = scf.while (%w = %a) : (i32) -> i32 {
      scf.condition(%p) %w : i32
    } do {
    ^bb0(%u: i32):
      scf.yield %u : i32
    }
    %2 = scf.execute_region -> i32 {
      scf.yield %1 : i32
    }
    %3 = scf.index_switch %n -> i32
    case 2 {
      scf.yield %2 : i32
    }
    default {
      scf.yield %a : i32
    }
    %4 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
      scf.reduce(%0 : f32) {
      ^bb0(%l: f32, %r: f32):
        scf.reduce.return %l : f32
      }
    }
    %5 = "my.op"(%4) ({
    ^bb0(%inner: f32):
      "my.end"(%inner) : (f32) -> ()
    }) {kind = #my.kind<"a">} : (f32) -> !my.type<[1]>
    return
  }
  func.func @indices(%n: index, %a: i32) {
    %0 = index.constant -8
    %1 = index.bool.constant true
    %2 = index.add %n, %0
    %3 = index.ceildivu %2, %n {my.tag}
    %4 = index.cmp ule(%2, %3)
    %5 = index.casts %a : i32 to index
    %6 = index.sizeof
    %7 = ub.poison : vector<2xf32>
    %8 = affine.linearize_index disjoint [%n, %2, %3] by (4, %n, 3) : index
    %9:2 = affine.delinearize_index %8 into (%n) : index, index
    scf.forall (%i, %j) in (4, %n) {
      %10 = index.shl %i, %j
    }
    scf.forall (%i) = (%0) to (9) step (%n) {
    } {my.tag}
    return
  }
  func.func @nests(%m: memref<4x?xf32>, %r: memref<4xf32>, %x: f32, %n: index, %p: vector<2x3xi1>) {
    %0 = memref.assume_alignment %r, 16 : memref<4xf32>
    %1 = memref.alloca_scope -> (f32) {
      memref.alloca_scope.return %x : f32
    }
    %2 = vector.transfer_read %m[%n, %n], %x {in_bounds = [true]} : memref<4x?xf32>, vector<2xf32>
    %3 = vector.transfer_read %m[%n, %n], %x, %p {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<4x?xf32>, vector<3x2xf32>
    vector.transfer_write %2, %r[%n] : vector<2xf32>, memref<4xf32>
    %4 = vector.reduction <add>, %2, %1 fastmath<reassoc> : vector<2xf32> into f32
    linalg.fill ins(%4 : f32) outs(%r : memref<4xf32>)
    linalg.copy ins(%r : memref<4xf32>) outs(%0 : memref<4xf32>)
    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%m : memref<4x?xf32>) outs(%r : memref<4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %5 = linalg.index 1 : index
      %6 = arith.addf %in, %out : f32
      linalg.yield %6 : f32
    }
    return
  }
}
