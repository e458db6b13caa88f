import org.nd4j.autodiff.samediff.SDIndex;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.ops.SDMath;
import org.nd4j.autodiff.samediff.ops.SDNN;
import org.nd4j.enums.PadMode;
import org.nd4j.enums.PartitionMode;
import org.nd4j.linalg.api.buffer.DataType;
import org.nd4j.linalg.api.ops.impl.reduce.TensorMmul;
import org.nd4j.linalg.factory.Nd4j;

/** The operations of SameDiff's base and maths namespaces. */
final class SameDiffsMaths {
  static void elementwise(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDMath m = sd.math();
    SDNN nn = sd.nn();
    double[][] corners = {{-7.25, -2.5, -0.75, 0}, {0.25, 0.5, 1.5, 6.5}};
    SDVariable x = g.input("x", g.floats(corners));
    SDVariable y = g.input(2, 4);
    SDVariable row = g.input(4);
    SDVariable unit = g.between(-1, 1, 3);
    SDVariable big = g.between(1, 4, 4);
    g.check(m.abs(x), m.neg(x), m.sign(x), m.ceil(x), m.floor(x), m.round(x), m.square(x));
    g.check(m.cube(x), m.reciprocal(row), m.sqrt(big), m.rsqrt(big), m.exp(row), m.expm1(row));
    g.check(m.log(big), m.log(big, 3), m.log1p(big), m.erf(row), m.erfc(row), sd.identity(x));
    g.check(m.sin(row), m.cos(row), m.tan(unit), m.asin(unit), m.acos(unit), m.atan(row));
    g.check(m.sinh(row), m.cosh(row), m.tanh(row), m.asinh(row), m.acosh(big), m.atanh(unit));
    g.check(m.rationalTanh(x), m.rectifiedTanh(x), m.step(x, 0.25), m.clipByValue(x, -1, 0.5));
    g.check(nn.elu(x), nn.gelu(x), nn.preciseGelu(x), nn.hardSigmoid(x), nn.hardTanh(x));
    g.check(nn.leakyRelu(x, 0.25), nn.logSigmoid(x), nn.selu(x), nn.sigmoid(x), nn.softplus(x));
    g.check(nn.relu(x, 0), nn.relu(x, 0.5), nn.relu6(x, 0), nn.relu6(x, 0.5), nn.softsign(x));
    g.check(nn.swish(x), nn.cReLU(x));
    g.check(x.add(row), x.sub(row), x.mul(row), x.div(row), x.rsub(row), x.rdiv(row));
    g.check(x.add(1.5), x.sub(1.5), x.mul(1.5), x.div(1.5), x.rsub(1.5), row.rdiv(1.5));
    g.check(m.pow(x, 3), m.pow(big, 0.5), m.pow(big, row), m.atan2(x, y), m.max(x, row));
    g.check(m.min(x, row), m.mod(x, row), m.floorMod(x, row), m.floorDiv(x, row));
    g.check(m.floorMod(x, 1.5), sd.scalarFloorMod(x, 2), sd.scalarMax(x, 0.5));
    g.check(sd.scalarMin(x, 0.5), sd.scalarSet(x, 2), m.squaredDifference(x, row));
    g.check(m.mergeAdd(x, y, y), m.mergeAvg(x, y, y), m.mergeMax(x, y));

    SDVariable limit = sd.constant(Nd4j.scalar(g.type, 1));
    g.check(sd.clipByValue(x, limit.neg(), limit));

    SDVariable tied = m.max(x, y);
    g.check(x.eq(tied), x.neq(tied), x.lt(tied), tied.lte(x), tied.gt(x), x.gte(tied));
    g.check(x.eq(0.5), x.neq(0.5), x.lt(0.5), x.lte(0.5), x.gt(0.5), x.gte(0.5));
    SDVariable p = x.gt(0);
    SDVariable q = y.gt(0);
    g.check(m.and(p, q), m.or(p, q), m.xor(p, q), sd.where(x, y, q));
    SDVariable odd = m.log(x);
    g.check(m.isNaN(odd), m.isInfinite(odd), m.isFinite(odd));
    for (DataType type : new DataType[] {DataType.INT, DataType.BOOL, DataType.FLOAT}) {
      g.check(x.castTo(type));
    }

    SDVariable whole = g.input("whole", Nd4j.createFromArray(-7, -2, 3, 8));
    SDVariable by = g.integers(2, -3, 2, -3);
    g.check(whole.add(by), whole.div(by), whole.mul(2), whole.div(2), m.floorDiv(whole, by));
    g.check(m.floorMod(whole, by), m.mod(whole, by), m.abs(whole), whole.gt(2), row.mul(whole));
    SDVariable single = row.castTo(DataType.FLOAT);
    g.check(single.add(x), x.mul(single), whole.mul(0.5), m.sqrt(m.abs(whole)));
    g.check(p.castTo(g.type).mean(), whole.sum(), whole.mean(), m.pow(whole, 2));
    DataType[] types = {
      DataType.HALF, DataType.BFLOAT16, DataType.BYTE, DataType.UBYTE, DataType.SHORT,
      DataType.LONG, DataType.BOOL
    };
    for (DataType type : types) {
      g.check(sd.constant(Nd4j.createFromArray(0, 3, 100).castTo(type)).castTo(g.type));
    }
    g.check(sd.constant(g.floats(new double[][] {{1, 2, 3}, {4, 5, 6}}).dup('f')).neg());
  }

  static void reductions(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDMath m = sd.math();
    SDVariable x = g.input(2, 3, 2);
    SDVariable y = g.input(2, 3, 2);
    SDVariable p = g.between(0, 1, 2, 3, 2);
    SDVariable q = g.between(0, 1, 2, 3, 2);
    SDVariable sparse = sd.nn().relu(x, 0);
    SDVariable mask = x.gt(0);
    for (int[] axes : new int[][] {{}, {1}, {0, -1}}) {
      for (boolean keep : new boolean[] {false, true}) {
        g.check(sd.sum(x, keep, axes), sd.argmax(x, keep, axes));
        g.check(sd.variance(x, true, keep, axes), m.euclideanDistance(x, y, keep, false, axes));
      }
      g.check(m.logSumExp(x, axes), m.clipByNorm(x, 2, axes));
    }
    g.check(sd.mean(x, 1), sd.prod(x, 1), sd.max(x, 1), sd.min(x, 1), sd.argmin(x, 1));
    g.check(sd.norm1(x, 1), sd.norm2(x, 1), sd.normmax(x, 1), sd.squaredNorm(x, 1));
    g.check(m.asum(x, 1), m.reduceAMax(x, 1), m.reduceAmin(x, 1), m.reduceAmean(x, 1));
    g.check(m.iamax(x, 1), m.iamin(x, 1), m.countZero(sparse, 1), m.countNonZero(sparse, 1));
    g.check(m.entropy(p, 1), m.logEntropy(p, 1), m.shannonEntropy(p, 1), m.zeroFraction(sparse));
    g.check(sd.all(mask, 2), sd.any(mask, 2), sd.variance(x, false, 1));
    g.check(sd.standardDeviation(x, true, 1), sd.standardDeviation(x, false, true, 1));
    g.check(m.mean(x, g.integers(1), true), m.sum(x, g.integers(0, 2)));
    g.check(m.moments(x, new int[] {0, 1}, false));
    g.check(m.moments(x, new int[] {1}, true));
    g.check(sd.dot(x, y, 1), m.manhattanDistance(x, y, 1), m.cosineSimilarity(x, y, 1));
    g.check(m.cosineDistance(x, y, 1), m.hammingDistance(x, sparse, 1), m.jaccardDistance(p, q, 1));
    g.check(sd.argmin(x, true, 0, 1, 2), sd.sum(x, 0, 1, 2), sd.sum(g.input(3), 0));
    g.check(sd.argmax(g.input(3), true, 0), m.logSumExp(g.input(3)));
    g.check(sd.cumsum(x, false, false, 1), sd.cumsum(x, true, false, -1));
    g.check(sd.cumsum(x, false, true, 1), sd.cumprod(x, true, true, 1), sd.cumprod(x, 0));
  }

  static void products(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDVariable a = g.input(2, 3);
    SDVariable b = g.input(3, 2);
    SDVariable square = g.input(3, 3);
    SDVariable vector = g.input(3);
    SDVariable left = g.input(2, 2, 3);
    SDVariable right = g.input(2, 3, 2);
    g.check(a.mmul(b), a.mmul(vector), left.mmul(right), sd.mmul(a, a, true, false, false));
    g.check(sd.mmul(a, square, false, true, false), sd.mmul(a, square, false, false, true));
    g.check(sd.mmul(left, right, true, true, false));
    // `tensorMmul` drops all but the first axis of each side.
    int[][] axes = {{2, 0}, {1, 2}};
    g.check(new TensorMmul(sd, left, right, axes).outputVariable());
    g.check(sd.tensorMmul(left, b, new int[] {2}, 0));
    g.check(sd.nn().linear(a, b, g.weights(2)), sd.nn().reluLayer(a, b, g.weights(2)));
    g.check(sd.nn().linear(a, square, vector));
    g.check(sd.math().trace(square), sd.math().diag(vector), sd.math().diagPart(square));
    g.check(sd.math().matrixDeterminant(square), sd.math().matrixInverse(square));
    g.check(vector.mmul(b), vector.mmul(vector));
    g.check(sd.math().trace(g.input(2, 2, 2)), sd.math().matrixDeterminant(g.input(2, 2, 2)));
    g.check(sd.math().cross(vector, g.input(3)));
  }

  static void shapes(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDVariable x = g.input(2, 3, 4);
    SDVariable a = g.input(2, 3);
    SDVariable b = g.input(2, 3);
    g.check(sd.reshape(x, 4, -1), sd.reshape(x, g.integers(-1, 3)), sd.reshape(a, b.shape()));
    g.check(sd.permute(x, 2, 0, 1), sd.permute(x, g.integers(1, 0, 2)), sd.transpose(x));
    g.check(sd.expandDims(a, 1), sd.expandDims(a, -1), sd.squeeze(sd.expandDims(a, 0), 0));
    g.check(sd.concat(0, a, b), sd.concat(-1, a, b, a), sd.stack(1, a, b), sd.stack(-1, a, b));
    g.check(sd.unstack(a, 1, 3));
    g.check(sd.split(x, 2, 2));
    g.check(sd.splitV(x, g.integers(1, 3), 2, 2));
    g.check(sd.tile(a, 2, 1), sd.tile(a, g.integers(1, 2)), sd.reverse(x, 0, 2), sd.flatten(a, b));
    g.check(sd.shape(x), sd.size(x), sd.rank(x), sd.sizeAt(x, 1), sd.sizeAt(x, -1));
    g.check(sd.zerosLike(a), sd.onesLike(a), sd.onesLike(a, DataType.INT));
    g.check(sd.fill(a.shape(), g.type, 2.5), sd.range(1, 4, 0.5, g.type), sd.math().eye(2, 3));
    g.check(sd.linspace(g.type, 1, 2, 5), sd.math().eye(2));
    SDVariable stop = sd.sizeAt(x, 2).castTo(DataType.INT);
    g.check(sd.range(sd.constant(1), stop, sd.constant(2), DataType.INT));
    g.check(sd.reshape(x, sd.stack(0, sd.sizeAt(x, 0), sd.constant(-1L))));
    g.check(sd.flatten(new SDVariable[] {a, b}, "f"));
    g.check(sd.transpose(a), sd.reverse(a), sd.squeeze(sd.expandDims(a, -1), -1));
    SDVariable margins = g.integers(new int[][] {{1, 0}, {1, 2}});
    for (PadMode mode : PadMode.values()) {
      g.check(sd.nn().pad(a, margins, mode, 1.5));
    }
  }

  static void indexing(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDVariable x = g.input(2, 3, 4);
    SDVariable table = g.input(4, 2);
    SDVariable rows = g.input("rows", Nd4j.createFromArray(2, 0, 2));
    SDVariable points = g.integers(new int[][] {{1, 2}, {0, 1}});
    g.check(sd.slice(x, new int[] {1, 0, 1}, 1, -1, 2));
    g.check(sd.slice(x, g.integers(0, 1, 2), g.integers(2, 1, 2)));
    long[] begin = {1, 1, 0};
    long[] end = {2, 2, 3};
    long[] steps = {1, 1, 2};
    int[][] masks = {
      {0, 0, 0, 0, 0}, {5, 2, 0, 0, 0}, {0, 0, 2, 0, 0}, {0, 0, 0, 2, 0}, {0, 0, 0, 0, 1}
    };
    for (int[] mask : masks) {
      g.check(sd.stridedSlice(x, begin, end, steps, mask[0], mask[1], mask[2], mask[3], mask[4]));
    }
    g.check(sd.stridedSlice(x, g.integers(0, 1), g.integers(1, 3), g.integers(1, 1)));
    g.check(x.get(SDIndex.all(), SDIndex.point(-1), SDIndex.interval(1, 3)));
    g.check(x.get(SDIndex.point(1)));
    // Running this would corrupt ND4J's heap.
    sd.stridedSlice("backwards", table, new long[] {-1}, new long[] {0}, -2);
    g.check(sd.gather(x, new int[] {3, 0}, 2), sd.gather(x, new int[] {1}, 1));
    g.check(sd.gather(table, rows, 0), sd.gather(x, points, -2), sd.gatherNd(x, points));
    g.check(sd.math().embeddingLookup(table, rows, PartitionMode.MOD));
    g.check(sd.oneHot(rows, 3), sd.oneHot(points, 3, 1, 2.5, -1, DataType.DOUBLE));
    g.check(sd.sequenceMask(rows, 4, g.type));
    SDVariable updates = g.input(3, 2);
    g.check(sd.scatterAdd(table, rows, updates), sd.scatterSub(table, rows, updates));
    g.check(sd.scatterMul(table, rows, updates), sd.scatterDiv(table, rows, updates));
    g.check(sd.scatterMax(table, rows, updates), sd.scatterMin(table, rows, updates));
    g.check(sd.oneHot(g.integers(-1, 1, 3), 3));
    g.check(sd.sequenceMask(g.integers(3, 1), 2, g.type), sd.gather(x, sd.constant(1), 1));
    g.check(table.get(SDIndex.point(1), SDIndex.point(0)), x.get(SDIndex.interval(0, 2, 2)));
  }

  private SameDiffsMaths() {}
}
