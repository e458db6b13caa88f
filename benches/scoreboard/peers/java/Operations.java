import static org.nd4j.linalg.indexing.NDArrayIndex.all;
import static org.nd4j.linalg.indexing.NDArrayIndex.interval;
import static org.nd4j.linalg.indexing.NDArrayIndex.point;

import java.io.File;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ndarray.INDArray;
import org.nd4j.linalg.api.ops.DynamicCustomOp;
import org.nd4j.linalg.eigen.Eigen;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.factory.ops.NDBase;
import org.nd4j.linalg.ops.transforms.Transforms;

/** Each operation that ND4J has. */
final class Operations {
  private static final NDBase BASE = new NDBase();

  interface Operation {
    INDArray[] call() throws Exception;

    /** Runs it once, and returns what is to be checked. */
    default INDArray[] results() throws Exception {
      return call();
    }
  }

  private interface Single {
    INDArray call() throws Exception;
  }

  private static Operation one(Single single) {
    return () -> new INDArray[] {single.call()};
  }

  /** Returns the operation on {@code x}, or on the file named {@code stem}, or null. */
  static Operation of(String name, INDArray[] x, String stem) {
    INDArray a = x.length > 0 ? x[0] : null, b = x.length > 1 ? x[1] : null;
    return switch (name) {
      case "view" -> one(() -> a.get(interval(1, 5), interval(0, 2, 8), point(3)));
      case "row_sums" -> one(() -> rowSums(a));
      case "add" -> one(() -> a.add(b));
      case "add_assign" -> one(() -> a.addi(b));
      case "add_transposed" -> one(() -> a.add(b.transpose()));
      case "strided" -> one(() -> a.get(interval(0, 2, a.length())).mul(2));
      case "exp" -> one(() -> Transforms.exp(a));
      case "ln" -> one(() -> Transforms.log(a));
      case "tanh" -> one(() -> Transforms.tanh(a));
      case "sin" -> one(() -> Transforms.sin(a));
      case "to_f16" -> one(() -> a.castTo(DataType.HALF));
      case "to_f32" -> one(() -> a.castTo(DataType.FLOAT));
      case "where" -> () -> Nd4j.exec(op("select", a.gt(0), a, b).build());
      case "sum" -> one(() -> a.sum());
      case "sum_0" -> one(() -> a.sum(0));
      case "sum_1" -> one(() -> a.sum(1));
      case "var" -> one(() -> a.var(false, 1, 2, 3));
      case "max" -> one(() -> a.max());
      case "argmax" -> one(() -> a.argMax(1));
      case "softmax" -> one(() -> Transforms.softmax(a));
      case "cumsum" -> one(() -> BASE.cumsum(a, 1));
      case "top_10" -> one(() -> topTen(a));
      case "sort" -> one(() -> Nd4j.sort(a.dup(), true));
      case "transpose" -> one(() -> a.transpose().dup('c'));
      case "to_nhwc" -> one(() -> a.permute(0, 2, 3, 1).dup('c'));
      case "concat" -> one(() -> Nd4j.concat(1, x));
      case "take" -> one(() -> BASE.gather(a, b, 0));
      case "scatter_add" -> () -> scatterAdd(x);
      case "uniform" -> one(() -> Nd4j.rand(DataType.FLOAT, a.getLong(0)));
      case "normal" -> one(() -> Nd4j.randn(DataType.FLOAT, a.getLong(0)));
      case "read_npy" -> one(() -> Nd4j.createFromNpyFile(new File(stem + ".npy")));
      case "read_nd4j" -> one(() -> Nd4j.readBinary(new File(stem + ".bin")));
      case "matmul" -> one(() -> a.rank() > 2 ? Nd4j.matmul(a, b) : a.mmul(b));
      case "gram" -> one(() -> a.transpose().mmul(a));
      case "solve" -> one(() -> Nd4j.linalg().solve(a, b));
      case "lu" -> one(() -> lu(a.dup('f')));
      case "cholesky" -> one(() -> cholesky(a.dup('f')));
      // Its LAPACK call for QR fails at random in dorgqr, and that for the SVD has no thin form.
      case "svd" -> a.isSquare() ? () -> svd(a.dup('f')) : null;
      case "eigh" -> () -> eigh(a.dup('f'));
      case "adadelta" -> () -> adadelta(a, b, x[2], x[3]);
      case "rnn" -> one(() -> rnn(a, b, x[2], x[3]));
      case "pca" -> one(() -> pca(a));
      case "kmeans" -> one(() -> kmeans(a, b));
      case "images" -> one(() -> images(a, b, x[2]));
      default -> null;
    };
  }

  private static DynamicCustomOp.DynamicCustomOpsBuilder op(String name, INDArray... inputs) {
    return DynamicCustomOp.builder(name).addInputs(inputs);
  }

  private static INDArray rowSums(INDArray a) {
    float[] sums = new float[a.rows()];
    for (int i = 0; i < sums.length; i++) {
      sums[i] = a.getRow(i).sumNumber().floatValue();
    }
    return Nd4j.createFromArray(sums);
  }

  private static INDArray topTen(INDArray a) {
    return Nd4j.exec(op("top_k", a).addIntegerArguments(10).addBooleanArguments(true).build())[0];
  }

  private static INDArray[] scatterAdd(INDArray[] x) {
    // The flag asks for a lock, since rows repeat.
    return Nd4j.exec(op("scatter_add", x).addBooleanArguments(true).addOutputs(x[0]).build());
  }

  private static INDArray lu(INDArray a) {
    Nd4j.getBlasWrapper().lapack().getrf(a);
    return a;
  }

  private static INDArray cholesky(INDArray a) {
    Nd4j.getBlasWrapper().lapack().potrf(a, true);
    return a;
  }

  private static INDArray[] svd(INDArray a) {
    INDArray u = a.ulike(), s = Nd4j.create(a.dataType(), a.rows()), vt = a.ulike();
    Nd4j.getBlasWrapper().lapack().gesvd(a, s, u, vt);
    return new INDArray[] {u, s, vt};
  }

  private static INDArray[] eigh(INDArray a) {
    return new INDArray[] {Eigen.symmetricGeneralizedEigenvalues(a), a};
  }

  private static INDArray[] adadelta(INDArray g, INDArray msg, INDArray msd, INDArray u) {
    var step = op("ada_delta_updater", g, msg, msd).addFloatingPointArguments(0.95, 1e-6);
    Nd4j.exec(step.addOutputs(u, msg, msd).build());
    return new INDArray[] {msg, msd, u};
  }

  private static INDArray rnn(INDArray x, INDArray w, INDArray r, INDArray b) {
    INDArray h = Nd4j.zeros(DataType.FLOAT, x.size(0), b.length());
    for (int t = 0; t < x.size(2); t++) {
      INDArray next = x.get(all(), all(), point(t)).mmul(w);
      h = Transforms.tanh(Nd4j.gemm(h, r, next, false, false, 1, 1).addiRowVector(b), false);
    }
    return h;
  }

  private static INDArray pca(INDArray x) {
    try (INDArray z = x.subRowVector(x.mean(0)).diviRowVector(x.std(false, 0))) {
      return z.mmul(eigh(z.transpose().mmul(z))[1].get(all(), interval(z.columns() - 10, z.columns())));
    }
  }

  private static INDArray kmeans(INDArray x, INDArray centres) {
    try (INDArray scores = x.mmul(centres.mul(2).transpose())) {
      INDArray labels = scores.subiRowVector(centres.mul(centres).sum(1)).argMax(1);
      return BASE.unsortedSegmentMean(x, labels, centres.rows());
    }
  }

  private static INDArray images(INDArray x, INDArray scale, INDArray shift) {
    INDArray out = Nd4j.createUninitialized(DataType.FLOAT, x.size(0), x.size(3), x.size(1), x.size(2));
    return out.assign(x.permute(0, 3, 1, 2)).muli(scale).addi(shift);
  }

  private Operations() {}
}
