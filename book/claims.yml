# Each paper's claims in our words, and the rule by which each is judged.
#
# A check is a difference that is positive where the paper is right. On one data set a claim holds
# if the 95% interval of every check lies above zero, does not hold if that of any check lies
# below zero, and is otherwise inconclusive. On simulated data the words are "seen" and "not seen".
# A figure comes from the authors' own data or machine, so it is not comparable; ours stands beside it.
#
# `at` is the page and section that measure a claim, and `elsewhere` gives those of any check or
# figure that is measured in another. Both editions must have the section.
walnut:
  W1:
    says: Sharpening with centre −8 gives clear edges with little added noise, and fades black spots.
    at: 02_sharpening#w1-what-sharpening-gains-and-costs
    checks:
      edges: Gain in the contrast of the defects' edges, minus 1
      noise: Gain in edge contrast, minus gain in noise
      fading: Separation of spots from shell before sharpening, minus after
  W2:
    says: Y is the cleanest of the nine channels and sets the nut off best.
    at: 02_sharpening#w2-which-channel-is-best
    checks:
      cleanest: Y's contrast-to-noise ratio in dB, minus the best other channel's
      separation: Y's separation of nut from background, minus the best other channel's
  W3:
    says: The two thresholds segment the defects, and cracks best.
    at: 03_thresholds#how-well-does-it-draw-the-defects
    checks:
      segments: Dice score, minus that of calling the whole nut defective
      cracks: Dice score on photos of cracks, minus that on photos of other defects
  W4:
    says: The nine features are the best subset of the twenty.
    at: 04_features#nine-twenty-or-another-nine
    checks:
      twenty: Balanced accuracy with the nine, minus with all twenty
      selected: Balanced accuracy with the nine, minus with nine chosen by forward selection
  W5:
    says: The RBF SVM and the Rprop network lead the fifteen classifiers, and the SVM is steadier.
    at: 05_classifiers#the-race
    elsewhere:
      steadier: 05_classifiers#steadiness-and-speed
    checks:
      svm: The RBF SVM's mean recall of defects, minus the best of the other thirteen
      rprop: Rprop's mean recall of defects, minus the best of the other thirteen
      steadier: Deviation of Rprop's mean recall over the splits, minus the RBF SVM's
    figures:
      svm: {what: "Mean recall of defects, RBF SVM", paper: 90.21%}
      rprop: {what: "Mean recall of defects, Rprop", paper: 90.38%}
  W6:
    says: The SVM decides a hundred times faster than the network, and takes five times longer to train.
    at: 05_classifiers#steadiness-and-speed
    figures:
      svm decides: {what: "One decision, RBF SVM", paper: about 0.1 ms}
      rprop decides: {what: "One decision, Rprop", paper: about 10 ms}
      svm trains: {what: "Training, RBF SVM", paper: 1083.1 s}
      rprop trains: {what: "Training, Rprop", paper: 208 s}
  W7:
    says: Segmentation takes about half a second an image.
    at: 03_thresholds#w7-how-long-it-takes
    figures:
      segment: {what: One image of 1600×1200, paper: 564.4 ms}
cherry:
  C1:
    says: 714 of 720 test images are graded correctly.
    at: 04_evaluation#which-classes-are-confused
    figures:
      right: {what: Test images graded correctly, paper: 714 of 720}
      worst: {what: Recall of the worst class, paper: 97.5%}
  C2:
    says: Sound and defective fruit are told apart almost without error, and with confidence.
    at: 04_evaluation#two-questions-that-matter-more
    figures:
      sound: {what: Sound images called sound, paper: 100%}
      defective: {what: Defective images called defective, paper: 99%}
      sound confidence: {what: Mean score for sound on sound images, paper: 99.25%}
      defective confidence: {what: Mean score for defective on defective images, paper: 97.99%}
  C3:
    says: Training accuracy reaches 100% by step 2,300.
    at: 03_training#learning-is-going-downhill
    figures:
      training: {what: Training accuracy at step 2300, paper: 100%}
  C4:
    says: Shrinking the photos to 64×64 costs nothing.
    at: 03_training#five-controls
    checks:
      size: Balanced accuracy at 64 pixels, minus that at 128, plus a tolerance of 0.03
  C5:
    says: Dropout prevents overfitting, at nearly three times the training time.
    at: 03_training#five-controls
    checks:
      gap: Training less test score without dropout, minus the same with it
    figures:
      time: {what: "Training time with dropout, over that without", paper: nearly 3}
  C6:
    says: The network beats hand-made image features.
    at: 03_training#five-controls
    checks:
      features: The network's balanced accuracy, minus that of an SVM on hand-made features
    figures:
      features: {what: Score of hand-made features, paper: "86.8%, cited"}
  C7:
    says: It grades 25 fruit a second.
    at: 04_evaluation#speed
    figures:
      speed: {what: Fruit graded in a second, paper: "25"}
blueberry:
  B1:
    says: The tuned proportions separate the maturities better than the original colours and other proportions.
    at: 03_gain#against-simpler-enhancements
    checks:
      original: Separation in CIELab with 35/30/35, minus that of the original colours
      equal: The same, minus that with equal proportions
      tuned: The same, minus that with the proportions that were best on training photos
  B2:
    says: Adding synthetic images improves detection and confidence.
    at: 07_ablation#synthetic-images
    checks:
      detection: YOLO-BLBE's mAP50 with synthetic images, minus without
      confidence: Its mean score for the true berries with them, minus without
  B3:
    says: YOLO-BLBE converges faster and higher than its rivals, and is smaller than YOLOv5s.
    at: 07_ablation#the-four-changes
    elsewhere:
      size: 06_models#what-each-change-costs
      saving: 06_models#what-each-change-costs
    checks:
      higher: YOLO-BLBE's test mAP50, minus YOLOv5s's
      faster: Its mean validation mAP50 over the course of training, minus YOLOv5s's
    figures:
      size: {what: "Size at full width, two bytes a weight", paper: 12.75 MB}
      saving: {what: Saving over YOLOv5s, paper: 9.7%}
  B4:
    says: It recognises about 98% of the berries of each maturity.
    at: experiment#class-by-class
    elsewhere:
      precision: experiment#counting-fruit
      recall: experiment#counting-fruit
      F1: experiment#counting-fruit
    figures:
      ripe: {what: Ripe berries (ours is AP50), paper: 99.58%}
      semi-ripe: {what: Semi-ripe berries (ours is AP50), paper: 96.77%}
      unripe: {what: Unripe berries (ours is AP50), paper: 98.07%}
      precision: {what: Precision, paper: 93.74%}
      recall: {what: Recall, paper: 97.56%}
      F1: {what: F1, paper: 95.60%}
  B5:
    says: It holds under overexposure, backlight, distance and heavy occlusion.
    at: experiment#under-harder-conditions
    checks:
      overexposed: Change in mAP50 when overexposed, plus a tolerance of 0.1
      backlit: The same when backlit (real photos are darkened instead)
      far: The same from afar (real photos are halved instead)
      occluded: The same when heavily occluded (on real photos, in the recall of overlapped berries)
  B6:
    says: It takes 0.009 s an image.
    at: verdicts#the-evidence
    figures:
      speed: {what: "One image, YOLO-BLBE", paper: 9 ms}
pear:
  P1:
    says: Eight principal components hold 99% of the variance.
    at: 03_components#p1-99-is-easy-to-reach
    checks:
      variance: Percent of a cropped pear's variance in eight components, minus 99
  P2:
    says: The bruise shows in PC4 to PC6.
    at: 03_components#p2-where-the-bruise-is
    checks:
      shows: The bruise's separation from sound skin in the best of PC4 to PC6, minus 1
      there: Its mean separation in PC4 to PC6, minus that in the other five
  P3:
    says: ResNet50 beats k-NN, which beats the SVM.
    at: 04_models#p3-who-wins
    checks:
      resnet: Accuracy of the fine-tuned ResNet50, minus k-NN's
      knn: Accuracy of k-NN, minus the SVM's
    figures:
      resnet: {what: "Accuracy, ResNet50", paper: 93.75%}
      knn: {what: "Accuracy, k-NN", paper: 85.42%}
      svm: {what: "Accuracy, SVM", paper: 83.33%}
  P4:
    says: All three recognise every sound pear, and only ResNet50 never calls a bruised one sound.
    at: 04_models#p4-which-mistakes
    checks:
      sound: The lowest of the three recalls of sound pears, minus 0.95
      misses: Share of bruised pears called sound by the better of SVM and k-NN, minus ResNet50's
      never: 0.05, minus the share of bruised pears that ResNet50 calls sound
  P5:
    says: The SVM and k-NN overfit.
    at: 04_models#p5-overfitting
    checks:
      svm: The SVM's training accuracy, minus its test accuracy
      knn: k-NN's training accuracy, minus its test accuracy
