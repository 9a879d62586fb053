module {
  func.func @branches(%a: memref<12xi32> {llvm.noalias}, %b: memref<12xi32> {llvm.noalias}, %n: index) -> (i32) attributes {itypes = "ss_", otypes = "s"} {
    %cst = arith.constant 0 : i64
    %cst_1 = arith.constant -5 : i32
    %cst_2 = arith.constant 9 : i32
    %cst_3 = arith.constant 20 : i32
    %c3 = arith.constant 3 : index
    %cst_4 = arith.constant false
    %cst_5 = arith.constant 1 : i64
    %cst_6 = arith.constant 0 : i32
    %cst_7 = arith.constant true
    %35 = affine.for %i = 0 to 12 iter_args(%count = %cst) -> (i64) {
      %18 = affine.if affine_set<(d0) : (d0 - 3 == 0)>(%i) -> i64 {
        affine.yield %cst_5 : i64
      } else {
        %17 = affine.if affine_set<(d0) : (d0 - 9 >= 0)>(%i) -> i64 {
          %16 = affine.if affine_set<(d0) : (d0 - 10 == 0)>(%i) -> i64 {
            %15 = affine.if affine_set<(d0)[s0] : (-d0 + s0 - 1 >= 0, -d0 + 1 >= 0)>(%i)[%n] -> i64 {
              affine.yield %cst_5 : i64
            } else {
              %14 = affine.if affine_set<(d0) : (d0 mod 3 - 1 == 0, -((-d0 + 7) floordiv 2) + 1 >= 0)>(%i) -> i64 {
                %0 = affine.load %a[%i] : memref<12xi32>
                %12 = arith.extsi %0 : i32 to i64
                affine.yield %12 : i64
              } else {
                %11 = affine.if affine_set<(d0) : (-d0 + 10 >= 0)>(%i) -> index {
                  %1 = affine.load %a[%i + 1] : memref<12xi32>
                  %2 = arith.cmpi slt, %cst_1, %1 : i32
                  %9 = scf.if %2 -> i1 {
                    %3 = affine.load %a[%i] : memref<12xi32>
                    %4 = arith.addi %3, %cst_2 : i32
                    %5 = arith.cmpi slt, %1, %4 : i32
                    %8 = scf.if %5 -> i1 {
                      %6 = arith.cmpi sle, %4, %cst_3 : i32
                      scf.yield %6 : i1
                    } else {
                      scf.yield %cst_4 : i1
                    }
                    scf.yield %8 : i1
                  } else {
                    scf.yield %cst_4 : i1
                  }
                  %10 = scf.if %9 -> index {
                    scf.yield %c3 : index
                  } else {
                    %7 = affine.apply affine_map<(d0) -> (-((-d0 + 7) mod 4))>(%i)
                    scf.yield %7 : index
                  }
                  affine.yield %10 : index
                } else {
                  %7 = affine.apply affine_map<(d0) -> (-((-d0 + 7) mod 4))>(%i)
                  affine.yield %7 : index
                }
                %13 = arith.index_cast %11 : index to i64
                affine.yield %13 : i64
              }
              affine.yield %14 : i64
            }
            affine.yield %15 : i64
          } else {
            affine.yield %cst_5 : i64
          }
          affine.yield %16 : i64
        } else {
          %15 = affine.if affine_set<(d0)[s0] : (-d0 + s0 - 1 >= 0, -d0 + 1 >= 0)>(%i)[%n] -> i64 {
            affine.yield %cst_5 : i64
          } else {
            %14 = affine.if affine_set<(d0) : (d0 mod 3 - 1 == 0, -((-d0 + 7) floordiv 2) + 1 >= 0)>(%i) -> i64 {
              %0 = affine.load %a[%i] : memref<12xi32>
              %12 = arith.extsi %0 : i32 to i64
              affine.yield %12 : i64
            } else {
              %11 = affine.if affine_set<(d0) : (-d0 + 10 >= 0)>(%i) -> index {
                %1 = affine.load %a[%i + 1] : memref<12xi32>
                %2 = arith.cmpi slt, %cst_1, %1 : i32
                %9 = scf.if %2 -> i1 {
                  %3 = affine.load %a[%i] : memref<12xi32>
                  %4 = arith.addi %3, %cst_2 : i32
                  %5 = arith.cmpi slt, %1, %4 : i32
                  %8 = scf.if %5 -> i1 {
                    %6 = arith.cmpi sle, %4, %cst_3 : i32
                    scf.yield %6 : i1
                  } else {
                    scf.yield %cst_4 : i1
                  }
                  scf.yield %8 : i1
                } else {
                  scf.yield %cst_4 : i1
                }
                %10 = scf.if %9 -> index {
                  scf.yield %c3 : index
                } else {
                  %7 = affine.apply affine_map<(d0) -> (-((-d0 + 7) mod 4))>(%i)
                  scf.yield %7 : index
                }
                affine.yield %10 : index
              } else {
                %7 = affine.apply affine_map<(d0) -> (-((-d0 + 7) mod 4))>(%i)
                affine.yield %7 : index
              }
              %13 = arith.index_cast %11 : index to i64
              affine.yield %13 : i64
            }
            affine.yield %14 : i64
          }
          affine.yield %15 : i64
        }
        affine.yield %17 : i64
      }
      %23 = affine.if affine_set<(d0) : (d0 == 0)>(%i) -> i64 {
        %21 = arith.addi %count, %18 : i64
        affine.yield %21 : i64
      } else {
        %19 = affine.load %a[%i - 1] : memref<12xi32>
        %20 = arith.cmpi sgt, %19, %cst_6 : i32
        %22 = scf.if %20 -> i64 {
          %21 = arith.addi %count, %18 : i64
          scf.yield %21 : i64
        } else {
          scf.yield %count : i64
        }
        affine.yield %22 : i64
      }
      affine.if affine_set<(d0) : (d0 - 5 == 0)>(%i) {
      } else {
        %30 = affine.if affine_set<(d0) : (-d0 + 10 >= 0)>(%i) -> i1 {
          %24 = affine.load %a[%i + 1] : memref<12xi32>
          %25 = affine.load %a[%i] : memref<12xi32>
          %26 = arith.cmpi slt, %24, %25 : i32
          %29 = scf.if %26 -> i1 {
            scf.yield %cst_4 : i1
          } else {
            %27 = affine.load %a[%i] : memref<12xi32>
            %28 = arith.cmpi ne, %27, %cst_6 : i32
            scf.yield %28 : i1
          }
          affine.yield %29 : i1
        } else {
          %27 = affine.load %a[%i] : memref<12xi32>
          %28 = arith.cmpi ne, %27, %cst_6 : i32
          affine.yield %28 : i1
        }
        %31 = arith.xori %30, %cst_7 : i1
        %33 = scf.if %31 -> i64 {
          scf.yield %18 : i64
        } else {
          %32 = arith.subi %cst, %23 : i64
          scf.yield %32 : i64
        }
        %34 = arith.trunci %33 : i64 to i32
        affine.store %34, %b[%i] : memref<12xi32>
      }
      affine.yield %23 : i64
    } {loop_name = "i"}
    %36 = arith.trunci %35 : i64 to i32
    return %36 : i32
  }
}
