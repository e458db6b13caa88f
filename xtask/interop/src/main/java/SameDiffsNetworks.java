import org.nd4j.autodiff.loss.LossReduce;
import org.nd4j.autodiff.samediff.SDVariable;
import org.nd4j.autodiff.samediff.SameDiff;
import org.nd4j.autodiff.samediff.ops.SDCNN;
import org.nd4j.autodiff.samediff.ops.SDLoss;
import org.nd4j.autodiff.samediff.ops.SDNN;
import org.nd4j.enums.DataFormat;
import org.nd4j.enums.WeightsFormat;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv1DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Conv3DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.DeConv2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.DeConv3DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.LocalResponseNormalizationConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.PaddingMode;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling2DConfig;
import org.nd4j.linalg.api.ops.impl.layers.convolution.config.Pooling3DConfig;
import org.nd4j.linalg.factory.Nd4j;

/** The operations of SameDiff's nn, cnn and loss namespaces, and whole networks. */
final class SameDiffsNetworks {
  private static final boolean[] BOTH = {true, false};

  static void layers(SameDiffsGraph g) {
    SDNN nn = g.sd.nn();
    SDVariable x = g.input(2, 3, 2);
    SDVariable image = g.input(1, 3, 2, 2);
    SDVariable matrix = g.input(2, 3);
    SDVariable three = g.weights(3);
    SDVariable two = g.weights(2);
    g.check(nn.softmax(matrix), nn.softmax(x, 1), nn.logSoftmax(matrix), nn.logSoftmax(x, 1));
    g.check(nn.biasAdd(matrix, three, true), nn.biasAdd(image, three, true));
    g.check(nn.biasAdd(image, two, false), g.sd.math().standardize(x, 1, 2));
    g.check(g.sd.math().standardize(g.sd.onesLike(matrix), 1));
    g.check(nn.layerNorm(matrix, three, g.weights(3), true, 1));
    g.check(nn.layerNorm(image, three, true, 1, 2, 3), nn.layerNorm(x, two, two, false, 2));
    SDVariable spread = g.between(0, 2, 3);
    g.check(nn.batchNorm(image, three, spread, g.weights(3), g.weights(3), 0.01, 1));
    g.check(nn.batchNorm(x, two, g.between(0, 2, 2), g.weights(2), two, 0.01, 2));
    g.check(nn.prelu(x, g.weights(3), 2), nn.prelu(image, g.weights(2), 1, 2));

    SDVariable keys = g.input(2, 3, 4);
    SDVariable values = g.input(2, 2, 4);
    SDVariable mask = g.input("mask", g.floats(new double[][] {{1, 1, 0, 0}, {1, 0, 1, 1}}));
    g.check(nn.dotProductAttention(x, keys, values, mask, true));
    g.check(nn.dotProductAttention(x, keys, values, null, false));
    SDVariable wq = g.weights(2, 2, 3);
    SDVariable wk = g.weights(2, 2, 3);
    SDVariable wv = g.weights(2, 2, 2);
    SDVariable wo = g.weights(4, 3);
    g.check(nn.multiHeadDotProductAttention(x, keys, values, wq, wk, wv, wo, mask, true));
    g.check(nn.multiHeadDotProductAttention(x, keys, values, wq, wk, wv, wo, null, false));
  }

  /** Returns a kernel of 2 by 3 in a format. */
  private static SDVariable kernel(SameDiffsGraph g, WeightsFormat format, int in, int out) {
    if (format == WeightsFormat.YXIO) {
      return g.weights(2, 3, in, out);
    }
    return format == WeightsFormat.OIYX ? g.weights(out, in, 2, 3) : g.weights(out, 2, 3, in);
  }

  static void convolutions(SameDiffsGraph g) {
    SDCNN cnn = g.sd.cnn();
    SDVariable two = g.weights(2);
    SDVariable four = g.weights(4);
    for (boolean first : BOTH) {
      SDVariable line = first ? g.input(2, 3, 6) : g.input(2, 6, 3);
      SDVariable taps = g.weights(3, 3, 2);
      for (PaddingMode mode : PaddingMode.values()) {
        var config = Conv1DConfig.builder().k(3).s(2).p(mode == PaddingMode.VALID ? 1 : 0);
        config.d(first ? 1 : 2).paddingMode(mode).dataFormat(first ? "NCW" : "NWC");
        g.check(cnn.conv1d(line, taps, two, config.build()));
      }

      SDVariable image = first ? g.input(1, 2, 4, 5) : g.input(1, 4, 5, 2);
      SDVariable small = g.input(1, 2, 2, 2);
      SDVariable volume = first ? g.input(1, 2, 3, 4, 3) : g.input(1, 3, 4, 3, 2);
      for (boolean same : BOTH) {
        PaddingMode mode = same ? PaddingMode.SAME : PaddingMode.VALID;
        String layout = first ? "NCHW" : "NHWC";
        int pad = same ? 0 : 1;
        var flat = Conv2DConfig.builder().kH(2).kW(3).sH(first ? 1 : 3).sW(2).pW(pad);
        flat.dH(first ? 2 : 1).paddingMode(mode).dataFormat(layout);
        for (WeightsFormat format : WeightsFormat.values()) {
          if (format == WeightsFormat.YXIO || first == same) {
            g.check(cnn.conv2d(image, kernel(g, format, 2, 3), flat.weightsFormat(format).build()));
          }
        }
        Conv2DConfig config = flat.weightsFormat(WeightsFormat.YXIO).build();
        SDVariable square = g.weights(2, 3, 2, 2);
        g.check(cnn.conv2d(image, square, two, config));
        g.check(cnn.depthWiseConv2d(image, square, four, config));
        g.check(cnn.separableConv2d(image, square, g.weights(1, 1, 4, 2), two, config));
        var back = DeConv2DConfig.builder().kH(2).kW(3).sH(first ? 1 : 3).sW(2).pW(pad);
        back.dH(first ? 2 : 1).isSameMode(same).dataFormat(layout);
        g.check(cnn.deconv2d(small, square, two, back.build()));

        var solid = Conv3DConfig.builder().kD(2).kH(3).kW(2).sD(2).sH(2).sW(1).pH(pad).dW(2);
        solid.paddingMode(mode).biasUsed(true).dataFormat(first ? "NCDHW" : "NDHWC");
        g.check(cnn.conv3d(volume, g.weights(2, 3, 2, 2, 2), two, solid.build()));
        var up = DeConv3DConfig.builder().kD(2).kH(3).kW(1).sD(1).sH(2).sW(1).pH(pad);
        up.isSameMode(same).dataFormat(first ? "NCDHW" : "NDHWC");
        SDVariable seed = g.sd.expandDims(small, first ? 4 : 3);
        g.check(cnn.deconv3d(seed, g.weights(2, 3, 1, 1, 2), up.build()));
      }
    }
  }

  static void images(SameDiffsGraph g) {
    SDCNN cnn = g.sd.cnn();
    for (boolean first : BOTH) {
      SDVariable image = first ? g.input(1, 2, 4, 5) : g.input(1, 4, 5, 2);
      SDVariable volume = first ? g.input(1, 2, 3, 4, 3) : g.input(1, 3, 4, 3, 2);
      for (boolean same : BOTH) {
        int pad = same ? 0 : 1;
        var flat = Pooling2DConfig.builder().kH(2).kW(3).sH(first ? 1 : 3).sW(2).pW(pad);
        flat.dH(first ? 2 : 1).paddingMode(same ? PaddingMode.SAME : PaddingMode.VALID);
        flat.isNHWC(!first);
        g.check(cnn.maxPooling2d(image, flat.build()), cnn.avgPooling2d(image, flat.build()));
        g.check(cnn.avgPooling2d(image, flat.extra(1).build()));
        // SameDiff saves the heights and the widths of a 3D pool in each other's places.
        var solid = Pooling3DConfig.builder().kD(2).kH(3).kW(2).sD(2).sH(2).sW(1).pH(pad);
        solid.dD(1).dH(1).dW(2).isSameMode(same).isNCDHW(first);
        g.check(cnn.maxPooling3d(volume, solid.build()), cnn.avgPooling3d(volume, solid.build()));
      }
      SDVariable small = g.input(1, 2, 2, 2);
      g.check(cnn.upsampling2d(small, 2, 3, first));
      g.check(cnn.upsampling3d(g.sd.expandDims(small, 2), first, 2, 1, 3));
      DataFormat format = first ? DataFormat.NCHW : DataFormat.NHWC;
      g.check(cnn.spaceToDepth(first ? g.input(1, 2, 2, 4) : g.input(1, 2, 4, 2), 2, format));
      g.check(cnn.depthToSpace(first ? g.input(1, 8, 1, 2) : g.input(1, 1, 2, 8), 2, format));
    }
    SDVariable deep = g.input(1, 4, 1, 5);
    var response = LocalResponseNormalizationConfig.builder().alpha(0.5).beta(0.75).bias(2);
    g.check(cnn.localResponseNormalization(deep, response.depth(1).build()));
  }

  static void losses(SameDiffsGraph g) {
    SDLoss loss = g.sd.loss();
    SDVariable x = g.input(3, 2);
    SDVariable p = g.between(0, 1, 3, 2);
    SDVariable y = g.input("y", g.floats(new double[][] {{1, 0}, {0, 1}, {0.25, 0.75}}));
    SDVariable each = g.input("each", g.floats(new double[][] {{2, 0}, {1, 1}, {0.5, 3}}));
    SDVariable rows = g.input("rows", g.floats(new double[][] {{2}, {0}, {0.5}}));
    SDVariable flat = g.sd.reshape(rows, -1);
    SDVariable all = g.sd.constant(Nd4j.scalar(g.type, 1.5));
    SDVariable none = g.sd.zerosLike(rows);
    for (LossReduce how : LossReduce.values()) {
      for (SDVariable weights : new SDVariable[] {null, each, rows, all, none}) {
        g.check(loss.meanSquaredError(y, x, weights, how));
      }
      g.check(loss.absoluteDifference(y, x, rows, how), loss.hingeLoss(y, x, each, how));
      g.check(loss.huberLoss(y, x, rows, how, 0.75), loss.logLoss(y, p, rows, how, 0.01));
      g.check(loss.logPoisson(p, x, rows, how, false), loss.cosineDistance(y, x, rows, how, 1));
      g.check(loss.sigmoidCrossEntropy(y, x, rows, how, 0.25));
      g.check(loss.softmaxCrossEntropy(y, x, how == LossReduce.NONE ? all : flat, how, 0.25));
      g.check(loss.meanPairwiseSquaredError(y, x, rows, how));
    }
    g.check(loss.logPoisson(p, x, all, true), loss.logLoss(y, p), loss.l2Loss(x));
    g.check(loss.sigmoidCrossEntropy(y, x, null), loss.softmaxCrossEntropy(y, x, null));
    SDVariable steps = g.input(2, 3, 2);
    SDVariable shares = g.between(0, 1, 2, 3, 2);
    g.check(loss.softmaxCrossEntropy(shares, steps, all, LossReduce.NONE, 0.25));
    SDVariable stepWeights = g.between(0, 1, 2, 3);
    g.check(loss.softmaxCrossEntropy(shares, steps, stepWeights, LossReduce.MEAN_BY_WEIGHT, 0));
    g.check(loss.meanPairwiseSquaredError(g.input(2, 3, 2), steps, null));
    g.check(loss.sparseSoftmaxCrossEntropy(x, g.integers(1, 0, 1)));
  }

  private static SDVariable labels(SameDiffsGraph g) {
    return g.input("labels", g.floats(new double[][] {{0, 1, 0}, {1, 0, 0}}));
  }

  static void perceptron(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDVariable x = g.input(2, 4);
    SDVariable hidden = sd.math().tanh("hidden", x.mmul(g.weights(4, 5)).add(g.weights(5)));
    SDVariable logits = sd.nn().linear("logits", hidden, g.weights(5, 3), g.weights(3));
    SDVariable prediction = sd.nn().softmax("prediction", logits);
    g.check(hidden, prediction);
    g.checkGradients(sd.loss().logLoss("loss", labels(g), prediction));
  }

  static void convnet(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    var window = Conv2DConfig.builder().kH(3).kW(3).paddingMode(PaddingMode.SAME).build();
    SDVariable x = g.input(2, 1, 4, 4);
    x = sd.cnn().conv2d(x, g.weights(3, 3, 1, 2), g.weights(2), window);
    var pool = Pooling2DConfig.builder().kH(2).kW(2).sH(2).sW(2).build();
    x = sd.cnn().avgPooling2d(sd.nn().relu(x, 0), pool);
    SDVariable logits = sd.reshape(x, -1, 8).mmul(g.weights(8, 3));
    g.checkGradients(sd.loss().softmaxCrossEntropy("loss", labels(g), logits, null));
  }

  static void transformer(SameDiffsGraph g) {
    SameDiff sd = g.sd;
    SDVariable x = g.input(2, 3, 4);
    SDVariable wq = g.weights(2, 2, 3);
    SDVariable wk = g.weights(2, 2, 3);
    SDVariable wv = g.weights(2, 2, 3);
    SDVariable wo = g.weights(4, 3);
    x = x.add(sd.nn().multiHeadDotProductAttention(x, x, x, wq, wk, wv, wo, null, true));
    SDVariable y = sd.nn().layerNorm(x.mean(2), g.weights(3), g.weights(3), true, 1);
    g.checkGradients(sd.loss().meanSquaredError("loss", labels(g), y, null));
  }

  /** SameDiff drops at random in `output` too, so only a rate of 1 can be compared. */
  static void dropout(SameDiffsGraph g) {
    SDVariable x = g.input(2, 3);
    g.sd.nn().dropout("plain", x, 0.75);
    g.sd.nn().dropoutInverted("inverted", x, 0.75);
    SDVariable whole = g.sd.nn().dropout("whole", x, 1);
    g.check(whole, g.sd.math().tanh(whole));
  }

  /** Operations that nd4rs lacks. */
  static void refused(SameDiffsGraph g) {
    SDVariable x = g.input(2, 3);
    g.sd.math().listDiff(x, x);
    g.sd.random().normal(0, 1, g.type, 2, 3);
    g.sd.ifCond(sd -> x.sum().gt(0), sd -> x.neg(), sd -> x.add(1));
  }

  private SameDiffsNetworks() {}
}
