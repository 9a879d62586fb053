// RUN: opt --passes merge-if --noalias
// EXPECT: affine.if == 1
memref.global "private" @taps : memref<2xi64> = dense<[6, -1]>

// The two guards merge, since the ops between them touch no memory.
func.func @guards(%a: memref<4x!hcl.Fixed<12, 2>>, %o: memref<4x!hcl.UFixed<9, 4>>, %b: memref<4xi16>, %n: index) {
  %taps = hcl.get_global_fixed @taps : memref<2x!hcl.Fixed<12, 2>>
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4x!hcl.Fixed<12, 2>>
    %tap = affine.load %taps[%i mod 2] : memref<2x!hcl.Fixed<12, 2>>
    %whole = hcl.fixed_to_int(%x) : !hcl.Fixed<12, 2> -> i16
    %less = hcl.cmp_fixed slt, %x, %tap : !hcl.Fixed<12, 2>
    %part = hcl.get_slice(%whole : i16, %c9, %c3) -> i7
    %half = hcl.shr_fixed(%x, %less) : (!hcl.Fixed<12, 2>, i1) -> !hcl.Fixed<12, 2>
    affine.if affine_set<(d0)[s0] : (s0 - d0 >= 0)>(%i)[%n] {
      %p = "hcl.mul_fixed"(%x, %tap) : (!hcl.Fixed<12, 2>, !hcl.Fixed<12, 2>) -> !hcl.Fixed<12, 2>
      %q = hcl.fixed_to_fixed(%p) : !hcl.Fixed<12, 2> -> !hcl.UFixed<9, 4>
      affine.store %q, %o[%i] : memref<4x!hcl.UFixed<9, 4>>
      %r = hcl.bit_reverse(%whole : i16)
      %s = hcl.set_slice(%r : i16, %c9, %i, %part : i7) -> i16
      %t = hcl.set_bit(%s : i16, %i, %less : i1) -> i16
      affine.store %t, %b[%i] : memref<4xi16>
      affine.store %half, %a[%i] : memref<4x!hcl.Fixed<12, 2>>
    }
  }
  return
}

func.func @scribble(%x: !hcl.Fixed<12, 2>) -> (!hcl.Fixed<12, 2>, !hcl.Fixed<12, 2>) {
  %first = hcl.get_global_fixed @taps : memref<2x!hcl.Fixed<12, 2>>
  affine.store %x, %first[1] : memref<2x!hcl.Fixed<12, 2>>
  %second = hcl.get_global_fixed @taps : memref<2x!hcl.Fixed<12, 2>>
  %new = affine.load %first[1] : memref<2x!hcl.Fixed<12, 2>>
  %old = affine.load %second[1] : memref<2x!hcl.Fixed<12, 2>>
  return %new, %old : !hcl.Fixed<12, 2>, !hcl.Fixed<12, 2>
}

func.func @fields(%n: i8, %x: !allo.Fixed<13, 11>, %y: f32) -> (!allo.Fixed<13, 11>, f32, i8, i5) {
  %inner = allo.struct_construct(%x, %y) : !allo.Fixed<13, 11>, f32 -> !allo.struct<!allo.Fixed<13, 11>, f32>
  %outer = allo.struct_construct(%n, %inner) : i8, !allo.struct<!allo.Fixed<13, 11>, f32> -> !allo.struct<i8, !allo.struct<!allo.Fixed<13, 11>, f32>>
  %back = allo.struct_get %outer[1] : !allo.struct<i8, !allo.struct<!allo.Fixed<13, 11>, f32>> -> !allo.struct<!allo.Fixed<13, 11>, f32>
  %0 = allo.struct_get %back[0] : !allo.struct<!allo.Fixed<13, 11>, f32> -> !allo.Fixed<13, 11>
  %1 = allo.struct_get %back[1] : !allo.struct<!allo.Fixed<13, 11>, f32> -> f32
  %2 = allo.struct_get %outer[0] : !allo.struct<i8, !allo.struct<!allo.Fixed<13, 11>, f32>> -> i8
  %bits = arith.constant 0xB4 : i16
  %pair = allo.int_to_struct(%bits) : i16 -> !allo.struct<i4, i5>
  %3 = allo.struct_get %pair[1] : !allo.struct<i4, i5> -> i5
  return %0, %1, %2, %3 : !allo.Fixed<13, 11>, f32, i8, i5
}

// Each load would be out of bounds if it ran whatever the first region gives.
func.func @logic(%flags: memref<2xi8>, %at: index) -> (i1, i1) {
  %c2 = arith.constant 2 : index
  %both = allo.and {
    %inside = arith.cmpi ult, %at, %c2 : index
    allo.yield %inside : i1
  }, {
    %flag = memref.load %flags[%at] : memref<2xi8>
    %set = allo.logical_and %flag, %c2 : i8, index -> i1
    allo.yield %set : i1
  } : i1
  %either = allo.or {
    %outside = arith.cmpi uge, %at, %c2 : index
    allo.yield %outside : i1
  }, {
    %flag = memref.load %flags[%at] : memref<2xi8>
    %set = allo.logical_or %flag, %both : i8, i1 -> i1
    allo.yield %set : i1
  } : i1
  return %both, %either : i1, i1
}
