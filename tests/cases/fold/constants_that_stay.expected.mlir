// RUN: opt --passes fold --explain
// EXPECT: arith.constant == 7
func.func @poison_or_undefined(%c: i1, %a: memref<4xi8>) {
  %c0 = arith.constant 0 : i8
  %c100 = arith.constant 100 : i8
  scf.if %c {
    %sum = arith.addi %c100, %c100 overflow<nsw> : i8
    %shifted = arith.shli %c100, %c100 : i8
    %quotient = arith.divsi %c100, %c0 : i8
    affine.store %sum, %a[0] : memref<4xi8>
    affine.store %shifted, %a[1] : memref<4xi8>
    affine.store %quotient, %a[2] : memref<4xi8>
  }
  return
}
func.func @platform(%x: f32) -> (f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %tenth = arith.constant 0.1 : f32
  %signalling = arith.constant 0x7FA00001 : f32
  %nan = arith.divf %zero, %zero : f32
  %power = math.exp %tenth : f32
  %larger = arith.maxnumf %signalling, %tenth : f32
  %unsigned_zero = arith.addf %x, %zero : f32
  return %nan, %power, %larger, %unsigned_zero : f32, f32, f32, f32
}
func.func @marked() -> (i8, i8) {
  %plain = arith.constant -2 : i8
  %large = arith.constant {unsigned} -2 : i8
  %half = arith.divsi %large, %plain : i8
  %sum = arith.addi %plain, %plain {unsigned} : i8
  return %half, %sum : i8, i8
}
